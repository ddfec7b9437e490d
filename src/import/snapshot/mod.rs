//! Remaining TTLs of the keys in a cache.

mod table;
mod waves;

use std::path::Path;

pub(crate) use self::waves::Wave;
use super::wording::decimal;
use super::{ImportError, Summary, Timestamp};
use crate::text::grouped;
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
        let remaining =
            table::read(path, taken_at, &mut summary).map_err(|problem| problem.in_file(path))?;
        let waves = describe(remaining.iter().copied(), &mut summary);
        Ok(Self {
            remaining,
            waves,
            summary,
        })
    }
}

/// Sums up the TTLs of at least one key, and gives their largest waves.
pub(super) fn describe(
    ttls: impl ExactSizeIterator<Item = Span>,
    summary: &mut Summary,
) -> Vec<Wave> {
    let keys = ttls.len();
    let share = |count| {
        let percent = 100.0 * count as f64 / keys as f64;
        format!("{} ({percent:.1}%)", grouped(count))
    };
    let mut finite: Vec<_> = ttls.filter(|&ttl| ttl != Span::FOREVER).collect();
    finite.sort_unstable();
    let (expired, expiring) = finite.split_at(finite.partition_point(|&ttl| ttl == Span::ZERO));

    summary.fact("keys", grouped(keys));
    summary.fact("with no TTL", share(keys - finite.len()));
    if !expired.is_empty() {
        summary.fact("expired", share(expired.len()) + ", which start absent");
    }
    if let (Some(first), Some(last)) = (expiring.first(), expiring.last()) {
        let [first, last] = [first, last].map(|ttl| decimal(ttl.seconds()));
        let share = share(expiring.len());
        summary.fact("with a TTL", format!("{share}, from {first} s to {last} s"));
    }
    let waves = waves::largest(expiring);
    // Beside a real wave, a few keys that chance put in one second are not worth a line.
    let notable = |wave: &&Wave| wave.keys >= 10 || 10 * wave.keys >= waves[0].keys;
    for (name, wave) in waves::RANKS.into_iter().zip(waves.iter().filter(notable)) {
        summary.fact(name, wave);
    }
    waves
}
