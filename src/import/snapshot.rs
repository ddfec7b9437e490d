//! Remaining TTLs of the keys in a cache.

use crate::time::Span;

#[derive(Debug)]
pub(crate) struct TtlSnapshot {
    /// One per key, never empty: [`Span::FOREVER`] for no TTL, zero if it had already expired.
    pub remaining: Vec<Span>,
}
