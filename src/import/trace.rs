//! A request log, checked once and then replayed for each run.

use std::io;

use crate::time::{Instant, Span};

#[derive(Debug)]
pub(crate) struct Trace {
    reads_by_key: Vec<u64>,
    mean_rate: f64,
    operations: Vec<Operation>,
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
