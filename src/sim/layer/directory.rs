//! Hands out slots to the places in use, where those are few of all.

use prefetch_index::prefetch_index;
use rustc_hash::FxHashMap;

use super::store::Slot;
use crate::fact::Place;

/// The most places of several copies that get a cell each.
pub(in crate::sim) const LARGEST_TABLE: usize = 1 << 22;

pub(super) struct Directory {
    slots: Slots,
    /// By slot.
    places: Vec<Place>,
    /// By copy. A slot stays with the copy that first used it, so that a restart need visit no other.
    shelves: Vec<Shelf>,
}

#[derive(Clone, Default)]
struct Shelf {
    owned: Vec<Slot>,
    free: Vec<Slot>,
}

enum Slots {
    /// Each place's slot plus one, or zero, which takes no memory until written.
    ByPlace(Vec<Slot>),
    Hashed(FxHashMap<u64, Slot>),
}

impl Directory {
    pub fn new(keys: usize, copies: u32) -> Self {
        Self {
            slots: match keys * copies as usize {
                places if copies == 1 || places <= LARGEST_TABLE => Slots::ByPlace(vec![0; places]),
                _ => Slots::Hashed(FxHashMap::default()),
            },
            places: Vec::new(),
            shelves: vec![Shelf::default(); copies as usize],
        }
    }

    #[inline]
    pub fn find(&self, place: Place) -> Option<Slot> {
        let cell = self.cell(place);
        match &self.slots {
            Slots::ByPlace(slots) => slots[cell as usize].checked_sub(1),
            Slots::Hashed(slots) => slots.get(&cell).copied(),
        }
    }

    #[inline]
    fn cell(&self, place: Place) -> u64 {
        u64::from(place.key.id) * self.shelves.len() as u64 + u64::from(place.copy)
    }

    /// Fetches the place's cell and those of the next copies, where that takes no search.
    #[inline]
    pub fn touch(&self, place: Place) {
        if let Slots::ByPlace(slots) = &self.slots {
            prefetch_index(slots, self.cell(place) as usize);
            prefetch_index(
                slots,
                self.cell(place) as usize + self.shelves.len().min(16) - 1,
            );
        }
    }

    #[inline]
    pub fn place(&self, slot: Slot) -> Place {
        self.places[slot as usize]
    }

    /// Free ones too.
    pub fn owned_by(&self, copy: u32) -> impl Iterator<Item = Slot> {
        self.shelves[copy as usize].owned.iter().copied()
    }

    /// A free slot, or else the one after the last.
    #[inline]
    pub fn claim(&mut self, place: Place) -> Slot {
        let cell = self.cell(place);
        let shelf = &mut self.shelves[place.copy as usize];
        let slot = shelf.free.pop().unwrap_or_else(|| {
            shelf.owned.push(self.places.len() as Slot);
            self.places.push(place);
            self.places.len() as Slot - 1
        });
        self.places[slot as usize] = place;
        match &mut self.slots {
            Slots::ByPlace(slots) => slots[cell as usize] = slot + 1,
            Slots::Hashed(slots) => _ = slots.insert(cell, slot),
        }
        slot
    }

    #[inline]
    pub fn release(&mut self, slot: Slot) {
        let place = self.place(slot);
        let cell = self.cell(place);
        match &mut self.slots {
            Slots::ByPlace(slots) => slots[cell as usize] = 0,
            Slots::Hashed(slots) => _ = slots.remove(&cell),
        }
        self.shelves[place.copy as usize].free.push(slot);
    }
}
