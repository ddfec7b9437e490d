//! Where a layer's entries lie: in a flat table if nearly every place will be used, else behind a
//! directory, so that memory follows the entries held.

use std::ops::{Index, IndexMut};

use prefetch_index::prefetch_index;

use super::directory::Directory;
use super::tombstones::{Tombstones, decode, encode};
use crate::fact::{Cause, Key, Place};
use crate::sim::keys::Keyspace;
use crate::sim::source::{Content, Value};
use crate::time::Instant;

/// The most places that a layer of several copies, or one that evicts, lays out flat.
pub(in crate::sim) const LARGEST_SPARSE_TABLE: usize = 1 << 18;

/// The position of an entry, for as long as it is held.
pub(super) type Slot = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Absent,
    /// Not yet counted as expired, and with a refresh timer still to fire.
    Armed,
    /// Not yet counted as expired.
    Fresh,
    /// Kept for its stale windows.
    Expired,
}

/// Kept to 24 bytes: at a million keys, the cost of a run is memory latency. With `stamp` last,
/// its load cannot be widened over the `state` just stored, which would stall.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Entry {
    pub expires: Instant,
    born: Instant,
    /// If it is absent, the code of its tombstone.
    version: u32,
    /// A [`Content`], in one byte.
    content: u8,
    pub state: State,
    /// Changes whenever the timers set for this slot cease to apply.
    pub stamp: u16,
}

impl Entry {
    const ABSENT: Entry = Entry {
        expires: Instant::START,
        born: Instant::START,
        version: 0,
        content: Content::Row as u8,
        state: State::Absent,
        stamp: 0,
    };

    #[inline]
    pub fn value(&self) -> Value {
        Value {
            born: self.born,
            version: self.version,
            content: match self.content {
                0 => Content::Row,
                1 => Content::NoRow,
                _ => Content::Error,
            },
        }
    }

    #[inline]
    pub fn set_value(&mut self, value: Value) {
        (self.born, self.version, self.content) = (value.born, value.version, value.content as u8);
    }
}

pub(super) struct Store {
    keys: Keyspace,
    copies: u32,
    entries: Vec<Entry>,
    /// `None` for the flat table.
    directory: Option<Directory>,
    /// Only beside a directory.
    tombstones: Tombstones,
    held: usize,
}

impl Store {
    /// `most_held` is how many entries the layer could hold at once. Causes matter only if it `is_last`.
    pub fn new(keys: Keyspace, copies: u32, most_held: usize, is_last: bool) -> Self {
        let places = keys.len() * copies as usize;
        let flat = places <= LARGEST_SPARSE_TABLE || (copies == 1 && places <= most_held * 4);
        let flat = flat && most_held > 0;
        Self {
            directory: (!flat).then(|| Directory::new(keys.len(), copies)),
            tombstones: Tombstones::new(keys.len() * usize::from(is_last && !flat), copies),
            keys,
            copies,
            entries: vec![Entry::ABSENT; if flat { places } else { 0 }],
            held: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.held
    }

    #[inline]
    fn flat_slot(&self, place: Place) -> Slot {
        place.key.id * self.copies + place.copy
    }

    /// The slot that a place has whenever it is held, if there is one.
    #[inline]
    pub fn fixed_slot(&self, place: Place) -> Option<Slot> {
        self.directory.is_none().then(|| self.flat_slot(place))
    }

    #[inline(always)]
    pub fn find(&self, place: Place) -> Option<Slot> {
        match &self.directory {
            None => Some(self.flat_slot(place)).filter(|&slot| self[slot].state != State::Absent),
            Some(directory) => directory.find(place),
        }
    }

    /// Brings an entry, which may lie across two cache lines, into the processor's cache.
    #[inline]
    pub fn touch(&self, slot: Slot) {
        prefetch_index(&self.entries, slot as usize);
        prefetch_index(&self.entries, slot as usize + 1);
    }

    /// Does the same for all that releasing these slots will read.
    pub fn touch_all(&self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.touch(slot));
        if let Some(directory) = &self.directory {
            for place in slots.iter().map(|&slot| directory.place(slot)) {
                directory.touch(place);
                self.tombstones.touch(place);
            }
        }
    }

    /// Does the same for a place, where that takes no search.
    #[inline(always)]
    pub fn touch_place(&self, place: Place) {
        match &self.directory {
            None => self.touch(self.flat_slot(place)),
            Some(directory) => self.touch_listed(directory, place),
        }
    }

    fn touch_listed(&self, directory: &Directory, place: Place) {
        if self.copies > 1 {
            return directory.touch(place);
        }
        match directory.find(place) {
            Some(slot) => self.touch(slot),
            None => self.tombstones.touch(place),
        }
    }

    /// Why a place that holds no entry lost its last one.
    #[inline]
    pub fn tombstone(&self, place: Place) -> Option<Cause> {
        decode(match self.directory {
            None => self[self.flat_slot(place)].version as u16,
            Some(_) => self.tombstones.get(place),
        })
    }

    /// Only for a place that holds no entry.
    #[inline]
    pub fn set_tombstone(&mut self, place: Place, cause: Cause) {
        if self.directory.is_some() {
            return self.tombstones.set(place, encode(cause));
        }
        let slot = self.flat_slot(place);
        self[slot].version = encode(cause).into();
    }

    /// A slot for a place that has none.
    #[inline]
    pub fn claim(&mut self, place: Place) -> Slot {
        self.held += 1;
        let Some(directory) = &mut self.directory else {
            return self.flat_slot(place);
        };
        let slot = directory.claim(place);
        if slot as usize == self.entries.len() {
            self.entries.push(Entry::ABSENT);
        }
        slot
    }

    #[inline]
    pub fn release(&mut self, slot: Slot) {
        self.held -= 1;
        let stamp = self[slot].stamp.wrapping_add(1);
        self[slot] = Entry {
            stamp,
            ..Entry::ABSENT
        };
        if let Some(directory) = &mut self.directory {
            directory.release(slot);
        }
    }

    #[inline]
    pub fn place(&self, slot: Slot) -> Place {
        let (id, copy) = match (&self.directory, self.copies) {
            (Some(directory), _) => return directory.place(slot),
            (None, 1) => (slot, 0),
            (None, copies) => (slot / copies, slot % copies),
        };
        let key = self.keys.with_id(id);
        Place { key, copy }
    }

    /// The slots in which a copy holds a key that is `wanted`.
    pub fn slots_of(&self, copy: u32, wanted: impl Fn(Key) -> bool) -> Vec<Slot> {
        let keep = |&slot: &Slot| self[slot].state != State::Absent && wanted(self.place(slot).key);
        match &self.directory {
            Some(directory) => directory.owned_by(copy).filter(keep).collect(),
            None => {
                let slots = (copy..self.entries.len() as Slot).step_by(self.copies as usize);
                slots.filter(keep).collect()
            }
        }
    }
}

impl Index<Slot> for Store {
    type Output = Entry;
    #[inline]
    fn index(&self, slot: Slot) -> &Entry {
        &self.entries[slot as usize]
    }
}

impl IndexMut<Slot> for Store {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Entry {
        &mut self.entries[slot as usize]
    }
}

/// Something that only one feature keeps about each slot, copy or group, and which costs
/// nothing until written.
#[derive(Clone, Default)]
pub(super) struct Column<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Column<T> {
    /// The default, where nothing has been written.
    pub fn get(&self, slot: Slot) -> T {
        self.0.get(slot as usize).copied().unwrap_or_default()
    }

    pub fn as_slice(&self) -> &[T] {
        &self.0
    }

    /// Takes no memory to write the default.
    #[inline]
    pub fn set(&mut self, slot: Slot, item: T) {
        if self.get(slot) != item {
            self[slot] = item;
        }
    }
}

impl<T> Index<Slot> for Column<T> {
    type Output = T;
    #[inline]
    fn index(&self, slot: Slot) -> &T {
        &self.0[slot as usize]
    }
}

impl<T: Clone + Default> IndexMut<Slot> for Column<T> {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        if self.0.len() <= slot as usize {
            self.0.resize(slot as usize + 1, T::default());
        }
        &mut self.0[slot as usize]
    }
}
