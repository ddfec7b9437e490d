//! Least frequently used: hits since insertion, with no decay, and ties broken by recency.

use std::collections::BTreeMap;

use super::Policy;
use crate::sim::layer::store::{Column, Slot};
use crate::time::Instant;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Usage {
    hits: u64,
    last_use: u64,
}

pub(super) struct Lfu {
    /// By copy.
    order: Vec<BTreeMap<Usage, Slot>>,
    usage: Column<Usage>,
    uses: u64,
}

impl Lfu {
    pub fn new(copies: usize) -> Self {
        Self {
            order: vec![BTreeMap::new(); copies],
            usage: Column::default(),
            uses: 0,
        }
    }

    fn file(&mut self, copy: usize, slot: Slot, hits: u64) {
        self.uses += 1;
        self.usage[slot] = Usage {
            hits,
            last_use: self.uses,
        };
        self.order[copy].insert(self.usage[slot], slot);
    }
}

impl Policy for Lfu {
    fn add(&mut self, copy: usize, slot: Slot, _: Instant) {
        self.file(copy, slot, 0);
    }

    fn remove(&mut self, copy: usize, slot: Slot) {
        self.order[copy].remove(&self.usage[slot]);
    }

    fn victim(&mut self, copy: usize) -> Option<Slot> {
        self.order[copy].values().next().copied()
    }

    fn hit(&mut self, copy: usize, slot: Slot, _: Instant) {
        self.remove(copy, slot);
        self.file(copy, slot, self.usage[slot].hits + 1);
    }

    fn overwritten(&mut self, copy: usize, slot: Slot, _: Instant) {
        self.remove(copy, slot);
        self.file(copy, slot, self.usage[slot].hits);
    }
}
