//! Any entry, all alike.

use super::Policy;
use crate::sim::layer::store::{Column, Slot};
use crate::sim::random::{Draw, Rng};
use crate::time::Instant;

pub(super) struct Random {
    /// By copy.
    slots: Vec<Vec<Slot>>,
    positions: Column<u32>,
    rng: Rng,
}

impl Random {
    pub fn new(copies: usize, rng: Rng) -> Self {
        Self {
            slots: vec![Vec::new(); copies],
            positions: Column::default(),
            rng,
        }
    }
}

impl Policy for Random {
    fn add(&mut self, copy: usize, slot: Slot, _: Instant) {
        self.positions[slot] = self.slots[copy].len() as u32;
        self.slots[copy].push(slot);
    }

    fn remove(&mut self, copy: usize, slot: Slot) {
        let position = self.positions[slot];
        self.slots[copy].swap_remove(position as usize);
        if let Some(&moved) = self.slots[copy].get(position as usize) {
            self.positions[moved] = position;
        }
    }

    fn victim(&mut self, copy: usize) -> Option<Slot> {
        let slots = &self.slots[copy];
        Some(slots[self.rng.one_of(slots.len() as u32) as usize])
    }
}
