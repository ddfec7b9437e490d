//! Remaining TTLs from a running Redis, read without changing anything.

mod address;
mod cluster;
mod node;

use std::thread;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

pub(crate) use self::address::{Address, TlsFiles};
pub(crate) use self::node::LiveError;
use self::node::{RedisNode, Ttl};
use super::wording::counted;
use super::{MOST_KEYS, Summary, snapshot};
use crate::text::grouped;
use crate::time::Span;

/// Small enough that no request holds Redis up for as much as a millisecond.
const LARGEST_BATCH: u32 = 500;

pub(crate) struct ScanOptions<'a> {
    /// A glob, as `SCAN … MATCH` takes it.
    pub pattern: Option<&'a str>,
    pub limit: Option<u32>,
    /// The most keys to look at per second, matching or not, over all nodes.
    pub rate: u32,
}

pub(crate) struct LiveSnapshot {
    /// As of the moment when the scan began: whole milliseconds, or [`Span::FOREVER`].
    pub ttls: IndexMap<Vec<u8>, Span>,
    pub summary: Summary,
}

struct Scan<'a> {
    options: ScanOptions<'a>,
    began: Instant,
    next_batch_due: Instant,
    ttls: IndexMap<Vec<u8>, Span>,
    gone: u64,
    moved: u64,
}

impl LiveSnapshot {
    /// `progress` is told now and then how many keys have been found.
    pub fn take(
        address: &Address,
        options: ScanOptions<'_>,
        progress: impl Fn(u64),
    ) -> Result<Self, LiveError> {
        let mut nodes = cluster::primaries(address)?;
        let mut summary = Summary::of(address.to_string().as_ref());
        summary.fact("as of", format!("{:.3}", jiff::Timestamp::now()));
        if nodes.len() > 1 {
            summary.fact("primaries", nodes.len());
        }
        let began = Instant::now();
        let mut scan = Scan {
            options,
            began,
            next_batch_due: began,
            ttls: IndexMap::new(),
            gone: 0,
            moved: 0,
        };
        // The nodes take turns, so that a limited sample draws on them all.
        while scan.room() > 0 && !nodes.iter().all(RedisNode::is_scanned) {
            for node in nodes.iter_mut().filter(|node| !node.is_scanned()) {
                scan.take_batch(node)?;
            }
            progress(scan.ttls.len() as u64);
        }
        scan.describe(&mut summary);
        Ok(Self {
            ttls: scan.ttls,
            summary,
        })
    }
}

impl Scan<'_> {
    /// How many more keys may be taken.
    fn room(&self) -> usize {
        let limit = self.options.limit.map_or(MOST_KEYS, |limit| limit as usize);
        limit.min(MOST_KEYS) - self.ttls.len()
    }

    fn take_batch(&mut self, node: &mut RedisNode) -> Result<(), LiveError> {
        if self.room() == 0 {
            return Ok(());
        }
        let now = Instant::now();
        thread::sleep(self.next_batch_due.saturating_duration_since(now));
        let started = Instant::now();
        let size = (self.options.rate / 10).clamp(1, LARGEST_BATCH);
        let mut keys = node.scan(self.options.pattern, size)?;
        let looked_at = size.max(keys.len() as u32);
        self.next_batch_due = started + Duration::from_secs(looked_at.into()) / self.options.rate;

        // SCAN may return a key again while the keyspace is being resized.
        keys.retain(|key| !self.ttls.contains_key(key));
        keys.truncate(self.room());
        let asked = self.began.elapsed();
        let ttls = node.ttls(&keys)?;
        // Redis answered at some time during the round trip, so its middle is the best guess.
        let answered = Span::from_millis(((asked + self.began.elapsed()) / 2).as_millis() as i64);
        for (key, ttl) in keys.into_iter().zip(ttls) {
            match ttl {
                Ttl::Left(ttl) => _ = self.ttls.insert(key, answered + ttl),
                Ttl::Gone => self.gone += 1,
                Ttl::Moved => self.moved += 1,
            }
        }
        Ok(())
    }

    fn describe(&self, summary: &mut Summary) {
        if self.ttls.is_empty() {
            summary.fact("keys", 0);
            summary.note("found no keys; check the database number and --match");
        } else {
            snapshot::describe(self.ttls.values().copied(), summary);
        }
        if self.gone > 0 {
            summary.fact("vanished", grouped(self.gone) + ", during the scan");
        }
        if self.moved > 0 {
            let keys = counted(self.moved, "key");
            summary.note(format!(
                "the cluster was resharding, so {keys} or more may be missing"
            ));
        }
        if self.room() == 0 {
            summary.note(format!(
                "stopped at the limit of {}; to simulate the whole cache from this sample, set `traffic.keys`",
                counted(self.ttls.len() as u64, "key")
            ));
        }
    }
}
