//! A request log, checked once and then replayed for each run.

use std::io;
use std::path::Path;

use super::error::Problem;
use super::{ImportError, Summary};
use crate::time::{Instant, Span};

#[derive(Debug)]
pub(crate) struct Trace {
    reads_by_key: Vec<u64>,
    mean_rate: f64,
    duration: Span,
    operations: Vec<Operation>,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TraceFormat {
    Csv,
    Twitter,
    Meta,
    OracleGeneral,
    RedisMonitor,
}

impl TraceFormat {
    pub const NAMES: [(&str, Self); 5] = [
        ("csv", Self::Csv),
        ("twitter", Self::Twitter),
        ("meta", Self::Meta),
        ("oracle-general", Self::OracleGeneral),
        ("redis-monitor", Self::RedisMonitor),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operation {
    /// From the trace's first operation, never decreasing.
    pub at: Instant,
    /// Keys are numbered from 0 as they first appear.
    pub key: u32,
    pub kind: OperationKind,
    /// The TTL that this operation gives the key, if it gives one.
    pub ttl: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperationKind {
    Read,
    Write,
    Delete,
    /// Gives the key a TTL and does nothing else.
    Expire,
}

impl Trace {
    /// `rate`, in reads per second and positive, is needed where the file has no times, and
    /// refused elsewhere.
    pub fn read(
        path: &Path,
        _format: TraceFormat,
        _rate: Option<f64>,
    ) -> Result<Self, ImportError> {
        Err(Problem::new("traces cannot be read yet").in_file(path))
    }

    /// Distinct keys, at least 1.
    pub fn keys(&self) -> u32 {
        self.reads_by_key.len() as u32
    }

    /// A run of this length covers the last operation.
    pub fn duration(&self) -> Span {
        self.duration
    }

    pub fn reads_of(&self, key: u32) -> u64 {
        self.reads_by_key[key as usize]
    }

    /// Reads per second.
    pub fn mean_rate(&self) -> f64 {
        self.mean_rate
    }

    /// The operations in time order. Several runs may replay one trace at once.
    pub fn replay(&self) -> impl Iterator<Item = io::Result<Operation>> + '_ {
        self.operations.iter().copied().map(Ok)
    }
}
