//! The truth behind the caches: each key's present version.

use super::keys::Keyspace;
use super::random::{Concern, Rng, Seed};
use crate::fact::Key;
use crate::scenario::{Action, Group, Scenario, Start};
use crate::time::Instant;

/// What a query reads and a layer stores.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    /// When it was read from the source.
    pub born: Instant,
    pub version: u32,
    /// It says "no such row".
    pub missing: bool,
}

pub(super) struct Source<'a> {
    groups: &'a [Group],
    keys: Keyspace,
    /// By key; empty if nothing ever changes.
    versions: Vec<u32>,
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
        Self {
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
        let (version, traffic) = (self.version(key), &self.groups[key.group()].traffic);
        let has_gaps = version == 0 && traffic.missing > 0.0;
        Value {
            born: now,
            version,
            missing: has_gaps && traffic.starts_missing(self.keys.rank(key)),
        }
    }

    /// Returns the key's new version.
    pub fn change(&mut self, key: Key) -> u32 {
        let version = &mut self.versions[key.id as usize];
        *version = version.saturating_add(1);
        *version
    }

    #[inline]
    pub fn has_outdated(&self, key: Key, value: Value) -> bool {
        value.version < self.version(key)
    }
}
