//! Hits that a layer hears of late. Only an entry's last hit counts for a sliding TTL or an LRU, and only
//! once the entry is about to go.

use super::Layer;
use super::eviction::{Sleeper, TimedLru};
use crate::fact::{Observer, Place};
use crate::time::Instant;

impl Layer<'_> {
    #[inline(always)]
    fn timed_lru(&mut self) -> Option<&mut TimedLru> {
        self.capacity
            .as_mut()
            .filter(|it| it.is_timed)?
            .policy
            .as_timed()
    }

    /// Whether storing at `place` would evict an entry, and which can depend on hits not yet heard of.
    #[inline(always)]
    pub fn needs_victim(&self, place: Place) -> bool {
        self.capacity.as_ref().is_some_and(|it| it.is_timed)
            && self.is_full(place.copy)
            && self.store.find(place).is_none()
    }

    /// See [`TimedLru::candidate`].
    #[inline]
    pub fn eviction_candidate(
        &mut self,
        copy: u32,
        now: Instant,
        last_hit: impl FnMut(Sleeper, Instant) -> Option<Instant>,
        preview: impl Fn(Place),
    ) -> Option<(Place, Instant)> {
        let (store, lru) = (&self.store, self.capacity.as_mut()?.policy.as_timed()?);
        let (slot, checked) = lru.candidate(copy as usize, now, last_hit, |slot| {
            store.touch(slot);
            preview(store.place(slot));
        })?;
        Some((store.place(slot), checked))
    }

    /// See [`TimedLru::judge`].
    #[inline]
    pub fn is_victim(&mut self, copy: u32, sleeper: Sleeper, now: Instant) -> bool {
        (self.timed_lru()).is_none_or(|it| it.judge(copy as usize, sleeper, now))
    }

    /// See [`TimedLru::note_sleeper`].
    #[inline]
    pub fn note_sleeper(&mut self, place: Place, sleeper: Sleeper, now: Instant) {
        if let (Some(slot), Some(lru)) = (self.store.find(place), self.timed_lru()) {
            lru.note_sleeper(slot, sleeper, now);
        }
    }

    /// Prepares for a fill. It changes nothing but how soon memory answers.
    #[inline(always)]
    pub(super) fn touch_order(&mut self, place: Place) {
        if let (Some(slot), Some(lru)) = (self.store.fixed_slot(place), self.timed_lru()) {
            lru.prefetch(slot);
        }
    }

    /// The span of the stream that reads `place` is about to end. Tells whether an entry is there.
    #[inline]
    pub fn expect_hit(&mut self, place: Place) -> bool {
        let slot = self.store.find(place);
        if let (Some(slot), Some(lru)) = (slot, self.timed_lru()) {
            lru.touch(slot);
        }
        slot.is_some()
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
    pub fn evicted_until(&mut self) -> Option<Instant> {
        self.timed_lru()?.evicted_until
    }
}
