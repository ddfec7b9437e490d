//! Which entry goes when a copy is full. All policies are exact, not sampled as Redis's are.

mod lfu;
mod lru;
mod random;
mod timed_lru;
mod volatile_ttl;

use super::store::{Slot, Store};
use crate::fact::Place;
use crate::scenario::{Eviction, Storage};
use crate::sim::random::Rng;
use crate::time::Instant;

/// How many victims a policy foresees at a time.
const FORESEEN: usize = 32;

/// Keeps each copy's entries in the order that a policy evicts them.
pub(super) trait Policy {
    fn add(&mut self, copy: usize, slot: Slot, now: Instant);
    fn remove(&mut self, copy: usize, slot: Slot);
    /// `None` if no entry may be evicted.
    fn victim(&mut self, copy: usize) -> Option<Slot>;
    /// Adds the likely next victims, where they are known, so that their entries can be fetched.
    fn foresee(&mut self, _copy: usize, _victims: &mut Vec<Slot>) {}
    fn hit(&mut self, _copy: usize, _slot: Slot, _time: Instant) {}
    fn overwritten(&mut self, _copy: usize, _slot: Slot, _now: Instant) {}
    fn expiry_set(&mut self, _copy: usize, _slot: Slot, _expires: Instant) {}
    /// Only from a policy that keeps times.
    fn last_use(&self, _slot: Slot) -> Option<Instant> {
        None
    }
}

/// The bound on each copy of a layer.
pub(super) struct Capacity {
    /// By copy.
    pub room: Vec<u32>,
    pub policy: Box<dyn Policy>,
    /// One for each eviction until it is time to look ahead again.
    foreseen: Vec<Slot>,
    /// Whether it is an LRU that keeps the times of use.
    pub is_timed: bool,
    /// If so, when the entry last evicted had been used.
    pub evicted_until: Option<Instant>,
}

impl Capacity {
    pub fn new(entries: u32, storage: &Storage, is_slept_on: bool, rng: Rng) -> Self {
        let (copies, eviction) = (storage.copies as usize, storage.eviction);
        let is_timed = is_slept_on && eviction == Eviction::Lru;
        Self {
            is_timed,
            evicted_until: None,
            room: vec![entries; copies],
            foreseen: Vec::new(),
            policy: match eviction {
                Eviction::Lru if is_timed => Box::new(timed_lru::TimedLru::new(copies)),
                Eviction::Lru => Box::new(lru::Lru::new(copies)),
                Eviction::Lfu => Box::new(lfu::Lfu::new(copies)),
                Eviction::Random => Box::new(random::Random::new(copies, rng)),
                Eviction::VolatileTtl => Box::new(volatile_ttl::VolatileTtl::new(copies)),
            },
        }
    }

    /// `None` if no entry may be evicted.
    #[inline]
    pub fn evict(&mut self, copy: usize, store: &Store) -> Option<Slot> {
        // Several copies take turns at random, so only a single one's next victims come soon.
        if self.room.len() == 1 && !self.is_timed && self.foreseen.pop().is_none() {
            self.policy.foresee(copy, &mut self.foreseen);
            store.touch_all(&self.foreseen);
        }
        let victim = self.policy.victim(copy)?;
        if self.is_timed {
            self.evicted_until = self.policy.last_use(victim);
        }
        Some(victim)
    }

    /// The next victim, unless it turns out to have had a hit. `preview` is shown those after it.
    #[inline]
    pub fn candidate(
        &mut self,
        copy: usize,
        store: &Store,
        preview: impl Fn(Place),
    ) -> Option<Slot> {
        self.policy.foresee(copy, &mut self.foreseen);
        for slot in self.foreseen.drain(..) {
            store.touch(slot);
            preview(store.place(slot));
        }
        self.policy.victim(copy)
    }
}
