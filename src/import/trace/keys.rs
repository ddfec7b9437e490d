//! Numbers for keys, in order of first appearance.
//!
//! Finding a key among millions is mostly a wait for memory. So keys are looked up in batches, in
//! a loop so tight that the processor waits for several at once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::import::MOST_KEYS;
use crate::import::error::{Result, refuse};
use crate::text::grouped;

/// The longest key that is kept within the map, where finding it costs one cache miss fewer.
const SHORT: usize = 19;
const BATCH_KEYS: usize = 512;
const BATCH_BYTES: usize = 1 << 16;
const UNKNOWN: u32 = u32::MAX;

/// A key padded with zeros, and then its length.
type Padded = [u8; SHORT + 1];

#[derive(Default)]
pub(super) struct Keys {
    short: FxHashMap<Padded, u32>,
    long: FxHashMap<Box<[u8]>, u32>,
    batch: Vec<Batched>,
    /// The long keys of the batch, end to end.
    text: Vec<u8>,
}

enum Batched {
    Short(Padded),
    Long(Range<usize>),
}

impl Keys {
    pub fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline]
    pub fn add_to_batch(&mut self, key: &[u8]) {
        if key.len() > SHORT {
            let start = self.text.len();
            self.text.extend_from_slice(key);
            return self.batch.push(Batched::Long(start..self.text.len()));
        }
        // Filled where it lies, since copying bytes that were just written stalls.
        self.batch.push(Batched::Short([0; SHORT + 1]));
        if let Some(Batched::Short(padded)) = self.batch.last_mut() {
            padded[..key.len()].copy_from_slice(key);
            padded[SHORT] = key.len() as u8;
        }
    }

    pub fn is_batch_full(&self) -> bool {
        self.batch.len() >= BATCH_KEYS || self.text.len() >= BATCH_BYTES
    }

    /// The numbers of the keys in the batch, which this empties.
    pub fn number_batch(&mut self) -> Result<Vec<u32>> {
        let known = self.batch.iter().map(|key| match key {
            Batched::Short(padded) => self.short.get(padded),
            Batched::Long(bytes) => self.long.get(&self.text[bytes.clone()]),
        });
        let mut numbers: Vec<_> = known.map(|number| *number.unwrap_or(&UNKNOWN)).collect();
        for (key, number) in self.batch.iter().zip(&mut numbers) {
            if *number == UNKNOWN {
                let unused = self.len() as u32;
                *number = *match key {
                    Batched::Short(padded) => self.short.entry(*padded).or_insert(unused),
                    Batched::Long(bytes) => {
                        let key = self.text[bytes.clone()].into();
                        self.long.entry(key).or_insert(unused)
                    }
                };
            }
        }
        self.batch.clear();
        self.text.clear();
        if self.len() > MOST_KEYS {
            refuse!(
                "there are more distinct keys than the limit of {}",
                grouped(MOST_KEYS)
            );
        }
        Ok(numbers)
    }
}
