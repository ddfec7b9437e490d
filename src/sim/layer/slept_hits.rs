//! Hits that a layer hears of late. Only an entry's last hit counts for a sliding TTL or an LRU, and only
//! once the entry is about to go.

use super::Layer;
use crate::fact::{Observer, Place};
use crate::time::Instant;

impl Layer<'_> {
    /// The entry that storing at `place` would evict, if that can depend on a hit not yet heard of.
    /// `preview` is shown places a little before their turn.
    #[inline]
    pub fn eviction_candidate(&mut self, place: Place, preview: impl Fn(Place)) -> Option<Place> {
        let capacity = self.capacity.as_mut().filter(|it| it.is_timed)?;
        if capacity.room[place.copy as usize] > 0 || self.store.find(place).is_some() {
            return None;
        }
        let slot = capacity.candidate(place.copy as usize, &self.store, preview)?;
        Some(self.store.place(slot))
    }

    #[inline]
    pub fn holds(&self, place: Place) -> bool {
        self.store.find(place).is_some()
    }

    /// The entry at `place`, or one that it has replaced, had a hit at `time`.
    #[inline]
    pub fn note_hit(
        &mut self,
        place: Place,
        time: Instant,
        now: Instant,
        observer: &mut impl Observer,
    ) {
        let Some(slot) = self.store.find(place) else {
            return;
        };
        if let Some(capacity) = &mut self.capacity {
            capacity.policy.hit(place.copy as usize, slot, time);
        }
        if self.settings(place.key).sliding {
            let expires = self.slid_by(place.key, slot, time);
            if expires > self.store[slot].expires {
                self.retime(place, slot, expires, now, observer);
            }
        }
    }

    /// In an LRU that is slept on: when the entry last evicted had been used.
    pub fn evicted_until(&self) -> Option<Instant> {
        self.capacity.as_ref()?.evicted_until
    }
}
