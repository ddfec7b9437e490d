//! The truth behind the caches: each key's present version, and those that a replica may still have.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::keys::Keyspace;
use super::random::{Concern, Rng, Seed, at_tail};
use crate::fact::Key;
use crate::scenario::{Action, Group, Scenario, Start};
use crate::time::{Instant, Span};

/// Changes are remembered for all but this share of the lags.
const FORGOTTEN_TAIL: f64 = 1e-9;

/// What a query reads and a layer stores.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    /// When it was read from the source.
    pub born: Instant,
    pub version: u32,
    pub content: Content,
}

/// It fills the rest of a [`Value`], since copying padding beside a byte just stored stalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Content {
    Row,
    NoRow,
    /// The load failed, and `error_ttl` keeps that.
    Error,
}

impl Value {
    #[inline]
    pub fn is_missing(self) -> bool {
        self.content == Content::NoRow
    }

    #[inline]
    pub fn is_error(self) -> bool {
        self.content == Content::Error
    }
}

pub(super) struct Source<'a> {
    groups: &'a [Group],
    keys: Keyspace,
    /// By key; empty if nothing ever changes.
    versions: Vec<u32>,
    /// Whether any key may have no row.
    pub has_gaps: bool,
    longest_lag: Span,
    /// The changes within that: by key, and all keys in order of time.
    recent: FxHashMap<u32, VecDeque<Instant>>,
    recent_keys: VecDeque<(Instant, u32)>,
    pub rng: Rng,
}

impl<'a> Source<'a> {
    pub fn new(scenario: &'a Scenario, keys: &Keyspace, seed: Seed) -> Self {
        let changes = (scenario.groups().iter()).any(|group| group.traffic.changes_every.is_some())
            || (scenario.events.iter()).any(|event| matches!(event.action, Action::Change { .. }));
        let mut versions = Vec::with_capacity(if changes { keys.len() } else { 0 });
        for group in scenario.groups().iter().filter(|_| changes) {
            // A steady start holds some values that are outdated already, so rows have a past.
            let has_past = group.traffic.changes_every.is_some()
                && (group.path()).any(|(_, layer)| matches!(layer.start, Start::Steady));
            let version = |rank| u32::from(has_past && !group.traffic.starts_missing(rank));
            versions.extend((0..group.traffic.keys).map(version));
        }
        let lags = scenario
            .phases()
            .map(|(_, it)| at_tail(it.db.replica_lag, FORGOTTEN_TAIL));
        Self {
            has_gaps: scenario.groups().iter().any(|it| it.traffic.missing > 0.0),
            longest_lag: lags.max().unwrap_or_default(),
            recent: FxHashMap::default(),
            recent_keys: VecDeque::new(),
            groups: scenario.groups(),
            keys: keys.clone(),
            versions,
            rng: seed.rng(Concern::Changes),
        }
    }

    #[inline]
    fn version(&self, key: Key) -> u32 {
        self.versions.get(key.id as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub fn read(&self, key: Key, now: Instant) -> Value {
        self.value(key, self.version(key), now)
    }

    /// What a replica that is `lag` behind has.
    #[inline(always)]
    pub fn read_behind(&self, key: Key, lag: Span, now: Instant) -> Value {
        match lag {
            Span::ZERO => self.read(key, now),
            _ => self.read_replica(key, lag, now),
        }
    }

    #[inline(never)]
    fn read_replica(&self, key: Key, lag: Span, now: Instant) -> Value {
        let changes = self.recent.get(&key.id);
        let unseen = changes.map_or(0, |it| it.len() - it.partition_point(|&at| at <= now - lag));
        self.value(
            key,
            self.version(key).saturating_sub(unseen as u32),
            now - lag,
        )
    }

    #[inline]
    fn value(&self, key: Key, version: u32, born: Instant) -> Value {
        let is_gap = || {
            self.groups[key.group()]
                .traffic
                .starts_missing(self.keys.rank(key))
        };
        let content = match self.has_gaps && version == 0 && is_gap() {
            true => Content::NoRow,
            false => Content::Row,
        };
        Value {
            born,
            version,
            content,
        }
    }

    /// Returns the key's new version.
    pub fn change(&mut self, key: Key, now: Instant) -> u32 {
        if self.longest_lag > Span::ZERO {
            self.remember(key, now);
        }
        let version = &mut self.versions[key.id as usize];
        *version = version.saturating_add(1);
        *version
    }

    fn remember(&mut self, key: Key, now: Instant) {
        while let Some((_, id)) = self
            .recent_keys
            .pop_front_if(|it| it.0 + self.longest_lag < now)
        {
            let changes = self.recent.entry(id).or_default();
            changes.pop_front();
            if changes.is_empty() {
                self.recent.remove(&id);
            }
        }
        self.recent_keys.push_back((now, key.id));
        self.recent.entry(key.id).or_default().push_back(now);
    }

    #[inline]
    pub fn has_outdated(&self, key: Key, value: Value) -> bool {
        value.version < self.version(key)
    }
}
