//! Far-off items, in a radix heap: each lies in a bucket named by the highest byte in which its time
//! differs from the horizon, and moves to a finer bucket when its own comes first.

use super::Timed;
use crate::time::Instant;

const BUCKETS: usize = 8 * 256;
/// Buckets are lists of small chunks, so that memory follows the items with no doubling.
const CHUNK: usize = 64;

pub(super) struct Radix<T> {
    /// Every item here is later than this.
    horizon: Instant,
    buckets: Vec<Bucket<T>>,
    occupied: [u64; BUCKETS / 64],
    occupied_words: u32,
    spare: Vec<Vec<Timed<T>>>,
}

struct Bucket<T> {
    filling: Vec<Timed<T>>,
    full: Vec<Vec<Timed<T>>>,
}

impl<T> Default for Bucket<T> {
    fn default() -> Self {
        Self {
            filling: Vec::new(),
            full: Vec::new(),
        }
    }
}

impl<T> Default for Radix<T> {
    fn default() -> Self {
        Self {
            horizon: Instant::START,
            buckets: Vec::new(),
            occupied: [0; BUCKETS / 64],
            occupied_words: 0,
            spare: Vec::new(),
        }
    }
}

impl<T: Copy> Radix<T> {
    #[inline]
    pub fn horizon(&self) -> Instant {
        self.horizon
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.occupied_words == 0
    }

    pub fn take_spares(&mut self, other: &mut Self) {
        self.spare.append(&mut other.spare);
    }

    /// Only for a time past the horizon.
    #[inline]
    pub fn push(&mut self, at: Instant, item: T) {
        let byte = (at.nanos() ^ self.horizon.nanos()).ilog2() / 8;
        let name = byte as usize * 256 + (at.nanos() >> (8 * byte) & 255) as usize;
        self.occupied[name / 64] |= 1 << (name % 64);
        self.occupied_words |= 1 << (name / 64);
        match self.buckets.get_mut(name) {
            Some(Bucket { filling, .. }) if filling.len() < filling.capacity() => {
                filling.push((at, item));
            }
            _ => self.start_chunk(name, (at, item)),
        }
    }

    #[cold]
    fn start_chunk(&mut self, name: usize, first: Timed<T>) {
        self.buckets.resize_with(BUCKETS, Bucket::default);
        let mut fresh = (self.spare.pop()).unwrap_or_else(|| Vec::with_capacity(CHUNK));
        fresh.push(first);
        let bucket = &mut self.buckets[name];
        let filled = std::mem::replace(&mut bucket.filling, fresh);
        bucket.full.extend((!filled.is_empty()).then_some(filled));
    }

    /// Moves the horizon on, and appends the items that it passes, if any, to `sorted` in order.
    pub fn take_earliest(&mut self, sorted: &mut Vec<Timed<T>>) {
        let word = self.occupied_words.trailing_zeros() as usize;
        let name = word * 64 + self.occupied[word].trailing_zeros() as usize;
        self.occupied[word] &= self.occupied[word] - 1;
        self.occupied_words &= !(u32::from(self.occupied[word] == 0) << word);

        let bucket = &mut self.buckets[name];
        if bucket.full.is_empty() {
            bucket.filling.sort_by_key(|&(at, _)| at);
            self.horizon = bucket.filling[bucket.filling.len() - 1].0;
            return sorted.append(&mut bucket.filling);
        }
        let Bucket { filling, mut full } = std::mem::take(bucket);
        full.push(filling);
        // The bucket's own start will do, and saves looking for its earliest item.
        let finer_bits = name / 256 * 8;
        self.horizon = Instant::from_nanos(full[0][0].0.nanos() >> finer_bits << finer_bits);
        for mut chunk in full {
            for (at, item) in chunk.drain(..) {
                match at == self.horizon {
                    true => sorted.push((at, item)),
                    false => self.push(at, item),
                }
            }
            self.spare.push(chunk);
        }
    }
}
