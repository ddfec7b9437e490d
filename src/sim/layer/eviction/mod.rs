//! Which entry goes when a copy is full. All policies are exact, not sampled as Redis's are.

mod lfu;
mod lru;
mod random;
mod timed_lru;
mod volatile_ttl;

pub(in crate::sim) use timed_lru::Sleeper;
pub(super) use timed_lru::TimedLru;

use super::store::{Slot, Store};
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
    fn foresee(&self, _copy: usize, _victims: &mut Vec<Slot>) {}
    fn hit(&mut self, _copy: usize, _slot: Slot, _time: Instant) {}
    fn overwritten(&mut self, _copy: usize, _slot: Slot, _now: Instant) {}
    fn expiry_set(&mut self, _copy: usize, _slot: Slot, _expires: Instant) {}
    fn as_timed(&mut self) -> Option<&mut TimedLru> {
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
    /// Whether the policy is a [`TimedLru`].
    pub is_timed: bool,
}

impl Capacity {
    pub fn new(entries: u32, storage: &Storage, is_slept_on: bool, rng: Rng) -> Self {
        let (copies, eviction) = (storage.copies as usize, storage.eviction);
        let is_timed = is_slept_on && eviction == Eviction::Lru;
        Self {
            is_timed,
            room: vec![entries; copies],
            foreseen: Vec::new(),
            policy: match eviction {
                Eviction::Lru if is_timed => Box::new(TimedLru::new(copies)),
                Eviction::Lru => Box::new(lru::Lru::new(copies)),
                Eviction::Lfu => Box::new(lfu::Lfu::new(copies)),
                Eviction::Random => Box::new(random::Random::new(copies, rng)),
                Eviction::VolatileTtl => Box::new(volatile_ttl::VolatileTtl::new(copies)),
            },
        }
    }

    /// `None` if no entry may be evicted.
    #[inline]
    pub fn victim(&mut self, copy: usize, store: &Store) -> Option<Slot> {
        // Several copies take turns at random, so only a single one's next victims come soon.
        if self.room.len() == 1 && self.foreseen.pop().is_none() {
            self.policy.foresee(copy, &mut self.foreseen);
            store.touch_all(&self.foreseen);
        }
        self.policy.victim(copy)
    }
}
