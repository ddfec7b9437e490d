//! Remaining TTLs of the keys in a cache.

use std::fmt;
use std::path::Path;

use super::error::Problem;
use super::{ImportError, Summary, Timestamp};
use crate::time::Span;

#[derive(Debug)]
pub(crate) struct TtlSnapshot {
    /// One per key, never empty: [`Span::FOREVER`] for no TTL, zero if it had already expired.
    pub remaining: Vec<Span>,
    /// The largest waves, largest first; none if no key has a TTL left.
    pub waves: Vec<Wave>,
    pub summary: Summary,
}

/// Keys that expire within one second of each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wave {
    /// When the first of them expires.
    pub after: Span,
    pub keys: u64,
}

impl TtlSnapshot {
    /// `taken_at` is needed where the file has absolute expiry times, and refused elsewhere.
    pub fn read(path: &Path, _taken_at: Option<Timestamp>) -> Result<Self, ImportError> {
        Err(Problem::new("snapshots cannot be read yet").in_file(path))
    }
}

impl fmt::Display for Wave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} keys expire within 1 s, in {}", self.keys, self.after)
    }
}
