//! Which entry goes when a copy is full. All policies are exact, not sampled as Redis's are.

mod lfu;
mod lru;
mod random;
mod volatile_ttl;

use super::store::Slot;
use crate::scenario::Eviction;
use crate::sim::random::Rng;
use crate::time::Instant;

/// Keeps each copy's entries in the order that a policy evicts them.
pub(super) trait Policy {
    fn add(&mut self, copy: usize, slot: Slot);
    fn remove(&mut self, copy: usize, slot: Slot);
    /// `None` if no entry may be evicted.
    fn victim(&mut self, copy: usize) -> Option<Slot>;
    fn hit(&mut self, _copy: usize, _slot: Slot) {}
    fn overwritten(&mut self, _copy: usize, _slot: Slot) {}
    fn expiry_set(&mut self, _copy: usize, _slot: Slot, _expires: Instant) {}
}

/// The bound on each copy of a layer.
pub(super) struct Capacity {
    /// By copy.
    pub room: Vec<u32>,
    pub policy: Box<dyn Policy>,
}

impl Capacity {
    pub fn new(entries: u32, copies: u32, eviction: Eviction, rng: Rng) -> Self {
        let copies = copies as usize;
        Self {
            room: vec![entries; copies],
            policy: match eviction {
                Eviction::Lru => Box::new(lru::Lru::new(copies)),
                Eviction::Lfu => Box::new(lfu::Lfu::new(copies)),
                Eviction::Random => Box::new(random::Random::new(copies, rng)),
                Eviction::VolatileTtl => Box::new(volatile_ttl::VolatileTtl::new(copies)),
            },
        }
    }
}
