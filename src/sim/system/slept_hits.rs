//! What slept hits do to a layer: they slide TTLs and keep entries from eviction. That is worked out only
//! when something depends on it.

use super::System;
use crate::fact::{Key, Level, Observer, Place};
use crate::sim::layer::Sleeper;
use crate::time::Instant;

impl<O: Observer> System<'_, O> {
    /// Tells the layer of an entry's last hit before `until`, where that matters. It must come before
    /// anything else closes the span of the entry's stream.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, level: Level, place: Place, until: Instant) {
        if self.sleep.needs_last_hits(level, place.key.group()) {
            self.enter_last_hit(level, place, until);
        }
    }

    #[inline(never)]
    fn enter_last_hit(&mut self, level: Level, place: Place, until: Instant) {
        let (now, layer) = (self.agenda.now, &mut self.layers[level as usize]);
        if layer.expect_hit(place)
            && let Some(hit) = (self.sleep).draw_last_hit(place, until, now, &mut self.observer)
        {
            layer.note_hit(place, hit, now, &mut self.observer);
            self.heat.add_reads(place.key, 1);
        }
    }

    pub(super) fn catch_up_on_key(&mut self, key: Key, until: Instant) {
        let front = self.sleep.front(key.group());
        if let Some(front) = front.filter(|&it| self.sleep.needs_last_hits(it, key.group())) {
            for copy in 0..self.layers[front as usize].copies() {
                self.enter_last_hit(front, Place { key, copy }, until);
            }
        }
    }

    /// Must come before anything is stored at `place`.
    #[inline(always)]
    pub(super) fn find_victim(&mut self, level: Level, place: Place) {
        if self.layers[level as usize].needs_victim(place) {
            while self.examine_candidate(level, place.copy) == Some(false) {}
        }
    }

    /// Tells whether the entry that is next in line for eviction has had no hit.
    #[inline(never)]
    fn examine_candidate(&mut self, level: Level, copy: u32) -> Option<bool> {
        let (now, sleep, rng) = (self.agenda.now, &self.sleep, &mut self.hit_rng);
        let last_hit = |sleeper, since| sleep.last_hit_of(sleeper, since, now, rng);
        let preview = |place| sleep.touch(level, place);
        let (place, checked) =
            self.layers[level as usize].eviction_candidate(copy, now, last_hit, preview)?;
        let mut sleeper = Sleeper::default();
        if self.sleep.needs_last_hits(level, place.key.group()) {
            (self.sleep).pass_over_hits(place, checked, now, &mut self.observer);
            sleeper = self.sleep.sleeper(place);
            self.enter_last_hit(level, place, now);
        }
        Some(self.layers[level as usize].is_victim(copy, sleeper, now))
    }

    /// The forecast needs the true expiries, and the metrics the last waits.
    pub fn catch_up_at_end(&mut self) {
        for (index, group) in self.phase.groups.iter().enumerate() {
            if group.path().any(|(_, it)| it.sliding) {
                for rank in 0..group.traffic.keys {
                    self.catch_up_on_key(self.keys.key(index, rank), self.now());
                    self.layers.iter_mut().for_each(|it| it.notices.clear());
                }
            }
        }
        self.collect_waits();
    }
}
