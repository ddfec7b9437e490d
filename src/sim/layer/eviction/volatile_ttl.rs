//! Redis's `volatile-ttl`: the entry that expires soonest, and never one without a TTL.

use std::collections::BTreeSet;

use super::Policy;
use crate::sim::layer::store::{Column, Slot};
use crate::time::Instant;

pub(super) struct VolatileTtl {
    /// By copy.
    order: Vec<BTreeSet<(Instant, Slot)>>,
    expires: Column<Instant>,
}

impl VolatileTtl {
    pub fn new(copies: usize) -> Self {
        Self {
            order: vec![BTreeSet::new(); copies],
            expires: Column::default(),
        }
    }
}

impl Policy for VolatileTtl {
    fn add(&mut self, _: usize, slot: Slot, _: Instant) {
        self.expires[slot] = Instant::NEVER;
    }

    fn remove(&mut self, copy: usize, slot: Slot) {
        self.order[copy].remove(&(self.expires[slot], slot));
    }

    fn victim(&mut self, copy: usize) -> Option<Slot> {
        self.order[copy].first().map(|&(_, slot)| slot)
    }

    fn expiry_set(&mut self, copy: usize, slot: Slot, expires: Instant) {
        self.remove(copy, slot);
        self.expires[slot] = expires;
        if expires < Instant::NEVER {
            self.order[copy].insert((expires, slot));
        }
    }
}
