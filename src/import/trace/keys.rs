//! Numbers for keys, in order of first appearance.
//!
//! Finding a key among millions is mostly a wait for memory. So keys are looked up in batches, each
//! step for all of them in turn, and the processor waits for several at once.

use std::ops::Range;

use prefetch_index::prefetch_index;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::import::MOST_KEYS;
use crate::import::error::{Result, refuse};
use crate::text::grouped;

/// The longest key that is kept within a table, where finding it costs one cache miss fewer.
const SHORT: usize = 19;
const BATCH_KEYS: usize = 2_048;
const BATCH_BYTES: usize = 1 << 16;
const UNKNOWN: u32 = u32::MAX;

/// A key padded with zeros, and then its length.
type Padded = [u8; SHORT + 1];
/// Stands in for a key that is too long, as its length shows.
const LONG: Padded = [u8::MAX; SHORT + 1];

#[derive(Default)]
pub(super) struct KeyNumbers {
    /// By number, so that the hot keys, which come early, lie together.
    short: Vec<Padded>,
    /// The short keys' numbers, by their hash and then by linear probing. At most half are used. A
    /// `HashMap` cannot fetch a cell ahead of its use.
    cells: Vec<u32>,
    long: FxHashMap<Box<[u8]>, u32>,
}

pub(super) struct KeyBatch {
    keys: Vec<Batched>,
    /// The long keys, end to end.
    text: Vec<u8>,
}

impl Default for KeyBatch {
    fn default() -> Self {
        let (keys, text) = (Vec::with_capacity(BATCH_KEYS), Vec::new());
        Self { keys, text }
    }
}

enum Batched {
    Short(Padded),
    Long(Range<usize>),
}

impl KeyBatch {
    #[inline]
    pub fn add(&mut self, key: &[u8]) {
        if key.len() > SHORT {
            let start = self.text.len();
            self.text.extend_from_slice(key);
            return self.keys.push(Batched::Long(start..self.text.len()));
        }
        // Filled where it lies, since copying bytes that were just written stalls.
        self.keys.push(Batched::Short([0; SHORT + 1]));
        if let Some(Batched::Short(padded)) = self.keys.last_mut() {
            padded[..key.len()].copy_from_slice(key);
            padded[SHORT] = key.len() as u8;
        }
    }

    pub fn is_full(&self) -> bool {
        self.keys.len() >= BATCH_KEYS || self.text.len() >= BATCH_BYTES
    }
}

impl KeyNumbers {
    pub fn len(&self) -> usize {
        self.short.len()
    }

    #[inline]
    fn home(&self, key: &Padded) -> usize {
        xxh3_64(key) as usize & (self.cells.len() - 1)
    }

    /// The cell from `home` on that has the key's number, or else the first that has none.
    #[inline]
    fn cell(&self, key: &Padded, mut home: usize) -> usize {
        while (self.short.get(self.cells[home] as usize)).is_some_and(|other| other != key) {
            home = (home + 1) & (self.cells.len() - 1);
        }
        home
    }

    fn make_room(&mut self, keys: usize) {
        let cells = 2 * (self.len() - self.long.len() + keys);
        if cells <= self.cells.len() {
            return;
        }
        self.cells = vec![UNKNOWN; cells.next_power_of_two()];
        for (number, key) in (0..).zip(&self.short).filter(|(_, key)| **key != LONG) {
            let cell = self.cell(key, self.home(key));
            self.cells[cell] = number;
        }
    }

    pub fn number(&mut self, batch: &KeyBatch) -> Result<Vec<u32>> {
        self.make_room(batch.keys.len());
        // Each is first a short key's home, or a long key's number if it has one.
        let mut numbers = Vec::from_iter(batch.keys.iter().map(|key| {
            match key {
                Batched::Short(padded) => {
                    let home = self.home(padded);
                    prefetch_index(&self.cells, home);
                    home as u32
                }
                Batched::Long(bytes) => *self
                    .long
                    .get(&batch.text[bytes.clone()])
                    .unwrap_or(&UNKNOWN),
            }
        }));
        for (key, &home) in batch.keys.iter().zip(&numbers) {
            if let Batched::Short(_) = key {
                // A key may lie across two cache lines.
                let number = self.cells[home as usize] as usize;
                prefetch_index(&self.short, number);
                prefetch_index(&self.short, number.wrapping_add(1));
            }
        }
        for (key, number) in batch.keys.iter().zip(&mut numbers) {
            let unused = self.len() as u32;
            let (known, padded) = match key {
                Batched::Short(padded) => {
                    let cell = self.cell(padded, *number as usize);
                    (&mut self.cells[cell], padded)
                }
                Batched::Long(_) if *number != UNKNOWN => continue,
                Batched::Long(bytes) => {
                    let key = batch.text[bytes.clone()].into();
                    (self.long.entry(key).or_insert(UNKNOWN), &LONG)
                }
            };
            if *known == UNKNOWN {
                *known = unused;
                self.short.push(*padded);
            }
            *number = *known;
        }
        if self.len() > MOST_KEYS {
            refuse!(
                "there are more distinct keys than the limit of {}",
                grouped(MOST_KEYS)
            );
        }
        Ok(numbers)
    }
}
