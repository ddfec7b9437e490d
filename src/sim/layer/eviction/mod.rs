//! Which entry goes when a copy is full. All policies are exact, not sampled as Redis's are.

mod lfu;
mod lru;
mod random;
mod volatile_ttl;

use super::store::{Slot, Store};
use crate::scenario::Eviction;
use crate::sim::random::Rng;
use crate::time::Instant;

/// How many victims a policy foresees at a time.
const FORESEEN: usize = 32;
/// So few stay in the processor's cache, and looking ahead would only cost time.
const FEW_ENTRIES: usize = 1 << 15;

/// Keeps each copy's entries in the order that a policy evicts them.
pub(super) trait Policy {
    fn add(&mut self, copy: usize, slot: Slot);
    fn remove(&mut self, copy: usize, slot: Slot);
    /// `None` if no entry may be evicted.
    fn victim(&mut self, copy: usize) -> Option<Slot>;
    /// Adds the likely next victims, where they are known, so that their entries can be fetched.
    fn foresee(&self, _copy: usize, _victims: &mut Vec<Slot>) {}
    fn hit(&mut self, _copy: usize, _slot: Slot) {}
    fn overwritten(&mut self, _copy: usize, _slot: Slot) {}
    fn expiry_set(&mut self, _copy: usize, _slot: Slot, _expires: Instant) {}
}

/// The bound on each copy of a layer.
pub(super) struct Capacity {
    /// By copy.
    pub room: Vec<u32>,
    pub policy: Box<dyn Policy>,
    /// One for each eviction until it is time to look ahead again.
    foreseen: Vec<Slot>,
}

impl Capacity {
    pub fn new(entries: u32, copies: u32, eviction: Eviction, rng: Rng) -> Self {
        let copies = copies as usize;
        Self {
            room: vec![entries; copies],
            foreseen: Vec::new(),
            policy: match eviction {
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
        if self.room.len() == 1 && store.len() > FEW_ENTRIES && self.foreseen.pop().is_none() {
            self.policy.foresee(copy, &mut self.foreseen);
            store.touch_all(&self.foreseen);
        }
        self.policy.victim(copy)
    }
}
