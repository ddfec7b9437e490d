//! The truth behind the caches: each key's present version.

use super::agenda::Timer;
use super::engine::Simulation;
use super::keys::{Key, Place};
use super::random::{Concern, Draw, Rng, Seed};
use crate::scenario::{Action, Scenario, Start};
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

pub(super) struct Source {
    /// By key; empty if nothing ever changes.
    versions: Vec<u32>,
    pub rng: Rng,
}

impl Source {
    pub fn new(scenario: &Scenario, keys: usize, seed: Seed) -> Self {
        let changes = (scenario.groups().iter()).any(|group| group.traffic.changes_every.is_some())
            || (scenario.events.iter()).any(|event| matches!(event.action, Action::Change { .. }));
        let mut versions = Vec::with_capacity(if changes { keys } else { 0 });
        for group in scenario.groups().iter().filter(|_| changes) {
            // A steady start holds some values that are outdated already, so rows have a past.
            let has_past = group.traffic.changes_every.is_some()
                && (group.path()).any(|(_, layer)| matches!(layer.start, Start::Steady));
            let version = |rank| u32::from(has_past && !group.traffic.starts_missing(rank));
            versions.extend((0..group.traffic.keys).map(version));
        }
        Self {
            versions,
            rng: seed.rng(Concern::Changes),
        }
    }

    #[inline]
    pub fn version(&self, key: Key) -> u32 {
        self.versions.get(key.id as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub fn has_outdated(&self, key: Key, value: Value) -> bool {
        value.version < self.version(key)
    }
}

impl Simulation<'_> {
    #[inline]
    pub fn read_source(&self, key: Key) -> Value {
        let (version, traffic) = (self.source.version(key), &self.group_of(key).traffic);
        Value {
            born: self.now(),
            version,
            missing: version == 0 && traffic.starts_missing(self.keys.rank(key)),
        }
    }

    /// Changes to a group's keys are one Poisson stream, and each picks a key at random.
    pub fn schedule_source_change(&mut self, group: u16) {
        let traffic = &self.phase.groups[usize::from(group)].traffic;
        if let Some(mean) = traffic.changes_every {
            let gap = mean.scaled(self.source.rng.exponential() / f64::from(traffic.keys));
            self.agenda.after(gap, Timer::SourceChanges { group });
        }
    }

    pub fn change_random_key(&mut self, group: u16) {
        let keys = self.phase.groups[usize::from(group)].traffic.keys;
        let key = self.keys.key(group.into(), self.source.rng.one_of(keys));
        self.change_source(key);
        self.schedule_source_change(group);
    }

    pub fn change_source(&mut self, key: Key) {
        let version = &mut self.source.versions[key.id as usize];
        *version = version.saturating_add(1);
        for copy in 0..self.sleep.copies(key) {
            self.sleep
                .outdate(Place { key, copy }, self.agenda.now(), &mut self.recorder);
        }
        self.send_deletes(key);
    }
}
