//! Hands out slots to the places in use, where those are few of all.

use rustc_hash::FxHashMap;

use super::store::Slot;
use crate::fact::Place;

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
    /// For a single copy: each key's slot plus one, or zero, which takes no memory until written.
    ByKey(Vec<Slot>),
    Hashed(FxHashMap<u64, Slot>),
}

/// The place as one number, which hashes quickly.
#[inline]
fn packed(place: Place) -> u64 {
    u64::from(place.copy) << 32 | u64::from(place.key.id)
}

impl Directory {
    pub fn new(keys: usize, copies: u32) -> Self {
        Self {
            slots: match copies {
                1 => Slots::ByKey(vec![0; keys]),
                _ => Slots::Hashed(FxHashMap::default()),
            },
            places: Vec::new(),
            shelves: vec![Shelf::default(); copies as usize],
        }
    }

    #[inline]
    pub fn find(&self, place: Place) -> Option<Slot> {
        match &self.slots {
            Slots::ByKey(slots) => slots[place.key.id as usize].checked_sub(1),
            Slots::Hashed(slots) => slots.get(&packed(place)).copied(),
        }
    }

    /// The place's slot if it has one and that takes no search, else the first.
    #[inline]
    pub fn guess(&self, place: Place) -> Slot {
        match &self.slots {
            Slots::ByKey(slots) => slots[place.key.id as usize].saturating_sub(1),
            Slots::Hashed(_) => 0,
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
        let shelf = &mut self.shelves[place.copy as usize];
        let slot = shelf.free.pop().unwrap_or_else(|| {
            shelf.owned.push(self.places.len() as Slot);
            self.places.push(place);
            self.places.len() as Slot - 1
        });
        self.places[slot as usize] = place;
        match &mut self.slots {
            Slots::ByKey(slots) => slots[place.key.id as usize] = slot + 1,
            Slots::Hashed(slots) => _ = slots.insert(packed(place), slot),
        }
        slot
    }

    #[inline]
    pub fn release(&mut self, slot: Slot) {
        let place = self.place(slot);
        match &mut self.slots {
            Slots::ByKey(slots) => slots[place.key.id as usize] = 0,
            Slots::Hashed(slots) => _ = slots.remove(&packed(place)),
        }
        self.shelves[place.copy as usize].free.push(slot);
    }
}
