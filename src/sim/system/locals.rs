//! Local layers that are slept through. What one holds of a key is drawn when a request looks.

use super::System;
use crate::fact::{Key, Level, Observer, Place, Reason};
use crate::sim::agenda::Timer;
use crate::sim::layer::{Held, Verdict};
use crate::sim::source::Value;
use crate::time::Span;

impl<O: Observer> System<'_, O> {
    /// How many copies of a layer, from the first on, really hold the key. The others are drawn.
    #[inline(always)]
    pub(super) fn played_copies(&self, level: Level, key: Key) -> u32 {
        let first_drawn = (level == Level::Local).then(|| self.sleep.first_drawn(key.group()));
        (first_drawn.flatten()).unwrap_or(self.layers[level as usize].copies())
    }

    #[inline(always)]
    pub(super) fn is_drawn(&self, level: Level, place: Place) -> bool {
        level == Level::Local && place.copy >= self.played_copies(level, place.key)
    }

    /// What a lookup sees, and how long it takes.
    #[inline(never)]
    pub(super) fn read_drawn(&mut self, place: Place) -> (Verdict, Span) {
        let latest = self.source.read(place.key, self.now());
        let entry = self.sleep.read_local(place, self.agenda.now);
        let verdict = match entry.filter(|_| !latest.is_missing()) {
            Some(entry) => Verdict::Fresh(Value {
                born: entry.born,
                version: latest.version.saturating_sub(entry.outdated.into()),
                ..latest
            }),
            // Only the last layer's cause is ever told.
            None => Verdict::Miss(Reason::Expired.by(None)),
        };
        (verdict, self.settings(Level::Local, place.key).latency)
    }

    #[inline(never)]
    pub(super) fn fill_drawn(&mut self, place: Place, value: Value) {
        if !value.is_missing() {
            let outdated = self.source.has_outdated(place.key, value);
            (self.sleep).fill_local(place, value.born, outdated, self.agenda.now);
        }
    }

    /// Takes in what the witness has evicted.
    #[inline]
    pub(super) fn watch_witness(&mut self) {
        self.sleep.witness.evicted_until = self.layers[Level::Local as usize].evicted_until();
    }

    pub(super) fn held_above(&mut self, level: Level, place: Place) -> Option<Held> {
        if !self.is_drawn(level, place) {
            return self.layers[level as usize].held(place);
        }
        let entry = self.sleep.read_local(place, self.agenda.now)?;
        Some(Held {
            born: entry.born,
            expires: entry.expires,
            is_armed: false,
            event: None,
        })
    }

    pub(super) fn schedule_sample(&mut self, group: u16) {
        if let Some(at) = self.sleep.next_sample(group.into(), self.agenda.now) {
            self.agenda.at(at, Timer::SampleLocals { group });
        }
    }

    pub fn sample_locals(&mut self, group: u16) {
        let (index, now) = (usize::from(group), self.now());
        let has_row = |key| !self.source.read(key, now).is_missing();
        (self.sleep).sample_locals(
            index,
            self.heat.table(index),
            has_row,
            now,
            &mut self.observer,
        );
        self.schedule_sample(group);
    }
}
