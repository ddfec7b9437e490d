//! Numbers for keys, in order of first appearance.

use rustc_hash::FxHashMap;

use crate::import::MOST_KEYS;
use crate::import::error::{Result, refuse};
use crate::import::wording::grouped;

/// The longest key that is kept within the map, where finding it costs one cache miss fewer.
const SHORT: usize = 19;

#[derive(Default)]
pub(super) struct Keys {
    /// Each padded with zeros, and then its length.
    short: FxHashMap<[u8; SHORT + 1], u32>,
    long: FxHashMap<Box<[u8]>, u32>,
}

impl Keys {
    #[inline]
    pub fn number(&mut self, key: &[u8]) -> Result<u32> {
        let unused = (self.short.len() + self.long.len()) as u32;
        let number = if key.len() <= SHORT {
            let mut padded = [0; SHORT + 1];
            padded[..key.len()].copy_from_slice(key);
            padded[SHORT] = key.len() as u8;
            *self.short.entry(padded).or_insert(unused)
        } else if let Some(&number) = self.long.get(key) {
            number
        } else {
            self.long.insert(key.into(), unused);
            unused
        };
        if number as usize == MOST_KEYS {
            refuse!(
                "there are more distinct keys than the limit of {}",
                grouped(MOST_KEYS as u64)
            );
        }
        Ok(number)
    }
}
