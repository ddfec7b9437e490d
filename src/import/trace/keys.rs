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
const BATCH_KEYS: usize = 2_048;
const BATCH_BYTES: usize = 1 << 16;
const UNKNOWN: u32 = u32::MAX;

/// A key padded with zeros, and then its length.
type Padded = [u8; SHORT + 1];

#[derive(Default)]
pub(super) struct KeyNumbers {
    short: FxHashMap<Padded, u32>,
    long: FxHashMap<Box<[u8]>, u32>,
}

#[derive(Default)]
pub(super) struct KeyBatch {
    keys: Vec<Batched>,
    /// The long keys, end to end.
    text: Vec<u8>,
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
        self.short.len() + self.long.len()
    }

    pub fn number(&mut self, batch: &KeyBatch) -> Result<Vec<u32>> {
        let known = batch.keys.iter().map(|key| match key {
            Batched::Short(padded) => self.short.get(padded),
            Batched::Long(bytes) => self.long.get(&batch.text[bytes.clone()]),
        });
        let mut numbers: Vec<_> = known.map(|number| *number.unwrap_or(&UNKNOWN)).collect();
        for (key, number) in batch.keys.iter().zip(&mut numbers) {
            if *number == UNKNOWN {
                let unused = self.len() as u32;
                *number = *match key {
                    Batched::Short(padded) => self.short.entry(*padded).or_insert(unused),
                    Batched::Long(bytes) => {
                        let key = batch.text[bytes.clone()].into();
                        self.long.entry(key).or_insert(unused)
                    }
                };
            }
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
