//! Remaining TTLs of the keys in a cache.

mod table;
mod waves;

use std::path::Path;

pub(crate) use self::waves::Wave;
use super::wording::{decimal, grouped};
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

impl TtlSnapshot {
    /// `taken_at` is needed where the file has absolute expiry times, and refused elsewhere.
    pub fn read(path: &Path, taken_at: Option<Timestamp>) -> Result<Self, ImportError> {
        let mut summary = Summary::of(path);
        match table::read(path, taken_at, &mut summary) {
            Ok(remaining) => Ok(Self::new(remaining, summary)),
            Err(problem) => Err(problem.in_file(path)),
        }
    }

    pub(super) fn new(remaining: Vec<Span>, mut summary: Summary) -> Self {
        let mut expiring = remaining.clone();
        expiring.retain(|&ttl| ttl > Span::ZERO && ttl != Span::FOREVER);
        expiring.sort_unstable();
        let keys = remaining.len();
        let lasting = remaining
            .iter()
            .filter(|&&ttl| ttl == Span::FOREVER)
            .count();
        let expired = keys - lasting - expiring.len();
        let share = |count| {
            format!(
                "{} ({:.1}%)",
                grouped(count as u64),
                100.0 * count as f64 / keys as f64
            )
        };

        summary.fact("keys", grouped(keys as u64));
        summary.fact("with no TTL", share(lasting));
        if expired > 0 {
            summary.fact("expired", format!("{}, which start absent", share(expired)));
        }
        if let (Some(first), Some(last)) = (expiring.first(), expiring.last()) {
            let [first, last] = [first, last].map(|ttl| decimal(ttl.seconds()));
            summary.fact(
                "with a TTL",
                format!("{}, from {first} s to {last} s", share(expiring.len())),
            );
        }
        let waves = waves::largest(&expiring);
        for (name, wave) in waves::RANKS.into_iter().zip(&waves) {
            summary.fact(name, wave);
        }
        Self {
            remaining,
            waves,
            summary,
        }
    }
}
