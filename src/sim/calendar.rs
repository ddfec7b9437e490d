//! A queue of timed items whose cost does not grow with its size.
//!
//! It is a radix heap: an item lies in a bucket named by the highest byte in which its time differs
//! from the last one popped, and moves to a finer bucket when its own comes first. Items that
//! arrive in time order, as those with one fixed delay do, skip all that and wait in a plain queue.

use std::collections::VecDeque;

use crate::time::Instant;

const BUCKETS: usize = 8 * 256;
/// Buckets are lists of small chunks, so that memory follows the items with no doubling.
const CHUNK: usize = 64;
const LONGEST_LANE: usize = 1 << 18;

type Chunk<T> = Vec<(Instant, T)>;

/// Pops the earliest item first, and equals in the order pushed. Nothing may be pushed before the
/// last item popped.
pub(super) struct Calendar<T> {
    next: Instant,
    lane: VecDeque<(Instant, T)>,
    /// No bucket holds this time or a later one, so the lane may win ties.
    lane_from: Instant,
    /// The time that bucket names are relative to, and the items that have it.
    cursor: Instant,
    due: VecDeque<T>,
    buckets: Vec<Bucket<T>>,
    occupied: [u64; BUCKETS / 64],
    occupied_words: u32,
    next_in_buckets: Instant,
    spare: Vec<Chunk<T>>,
    len: usize,
}

struct Bucket<T> {
    earliest: Instant,
    filling: Chunk<T>,
    full: Vec<Chunk<T>>,
}

impl<T> Default for Bucket<T> {
    fn default() -> Self {
        Self {
            earliest: Instant::NEVER,
            filling: Vec::new(),
            full: Vec::new(),
        }
    }
}

impl<T> Default for Calendar<T> {
    fn default() -> Self {
        Self {
            next: Instant::NEVER,
            lane: VecDeque::new(),
            lane_from: Instant::START,
            cursor: Instant::START,
            due: VecDeque::new(),
            buckets: Vec::new(),
            occupied: [0; BUCKETS / 64],
            occupied_words: 0,
            next_in_buckets: Instant::NEVER,
            spare: Vec::new(),
            len: 0,
        }
    }
}

impl<T: Copy> Calendar<T> {
    /// The time of the earliest item, or never.
    #[inline]
    pub fn next(&self) -> Instant {
        self.next
    }

    #[inline]
    pub fn push(&mut self, at: Instant, item: T) {
        debug_assert!(self.cursor <= at && at < Instant::NEVER);
        self.len += 1;
        self.next = self.next.min(at);
        if at >= self.lane_from && self.lane.len() < LONGEST_LANE {
            self.lane_from = at;
            self.lane.push_back((at, item));
        } else {
            self.lane_from = self.lane_from.max(Instant::from_nanos(at.nanos() + 1));
            self.next_in_buckets = self.next_in_buckets.min(at);
            if self.buckets.is_empty() {
                self.buckets.resize_with(BUCKETS, Bucket::default);
            }
            self.file(at, item);
        }
    }

    /// The earliest item, unless it is later than `limit`.
    #[inline]
    pub fn pop_through(&mut self, limit: Instant) -> Option<(Instant, T)> {
        let at = self.next;
        if at > limit || self.len == 0 {
            return None;
        }
        self.len -= 1;
        let item = match self.lane.pop_front_if(|&mut (first, _)| first == at) {
            Some((_, item)) => item,
            None => self.pop_from_buckets(),
        };
        let next_in_lane = self.lane.front().map_or(Instant::NEVER, |&(at, _)| at);
        self.next = next_in_lane.min(self.next_in_buckets);
        Some((at, item))
    }

    /// Cancelled items normally die when popped. This drops them early once they far outnumber
    /// the `live` ones, so that memory does not follow cancellations.
    #[inline]
    pub fn prune(&mut self, live: usize, is_live: impl Fn(&T) -> bool) {
        if self.len > live + live / 2 + LONGEST_LANE {
            self.retain(is_live);
        }
    }

    #[cold]
    fn retain(&mut self, is_live: impl Fn(&T) -> bool) {
        let mut old = std::mem::take(self);
        self.cursor = old.cursor;
        while let Some((at, item)) = old.pop_through(Instant::NEVER) {
            if is_live(&item) {
                self.spare.append(&mut old.spare);
                self.push(at, item);
            }
        }
    }

    #[inline]
    fn file(&mut self, at: Instant, item: T) {
        let Some(highest_bit) = (at.nanos() ^ self.cursor.nanos()).checked_ilog2() else {
            return self.due.push_back(item);
        };
        let byte = highest_bit / 8;
        let name = byte as usize * 256 + (at.nanos() >> (8 * byte) & 255) as usize;
        self.occupied[name / 64] |= 1 << (name % 64);
        self.occupied_words |= 1 << (name / 64);
        let bucket = &mut self.buckets[name];
        bucket.earliest = bucket.earliest.min(at);
        if bucket.filling.len() == bucket.filling.capacity() {
            let fresh = self
                .spare
                .pop()
                .unwrap_or_else(|| Vec::with_capacity(CHUNK));
            let filled = std::mem::replace(&mut bucket.filling, fresh);
            bucket.full.extend((!filled.is_empty()).then_some(filled));
        }
        bucket.filling.push((at, item));
    }

    fn pop_from_buckets(&mut self) -> T {
        let item = self
            .due
            .pop_front()
            .unwrap_or_else(|| self.open_first_bucket());
        if self.due.is_empty() {
            let first = self.first_bucket();
            self.next_in_buckets = first.map_or(Instant::NEVER, |name| self.buckets[name].earliest);
        }
        item
    }

    fn first_bucket(&self) -> Option<usize> {
        let word = self.occupied_words.trailing_zeros() as usize;
        Some(word * 64 + self.occupied.get(word)?.trailing_zeros() as usize)
    }

    /// Takes the first bucket's earliest item and files the others more finely.
    fn open_first_bucket(&mut self) -> T {
        let name = self.first_bucket().expect("an item is waiting");
        self.occupied[name / 64] &= !(1 << (name % 64));
        self.occupied_words &= !(u32::from(self.occupied[name / 64] == 0) << (name / 64));
        let bucket = &mut self.buckets[name];
        self.cursor = std::mem::replace(&mut bucket.earliest, Instant::NEVER);
        if let ([(_, only)], []) = (&bucket.filling[..], &bucket.full[..]) {
            let only = *only;
            bucket.filling.clear();
            return only;
        }
        let Bucket {
            mut filling, full, ..
        } = std::mem::take(bucket);
        for mut chunk in full {
            chunk.drain(..).for_each(|(at, item)| self.file(at, item));
            self.spare.push(chunk);
        }
        filling.drain(..).for_each(|(at, item)| self.file(at, item));
        self.buckets[name].filling = filling;
        self.due.pop_front().expect("the earliest item is now due")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::sim::random::Rng;

    #[test]
    fn pops_as_a_sorted_set_of_time_and_order_would() {
        let mut rng = Rng::seed_from_u64(1);
        let (mut calendar, mut sorted) = (Calendar::default(), BTreeSet::new());
        let mut now = 0;
        for order in 0..200_000 {
            let furthest = 1_i64 << rng.random_range(0..45);
            let at = Instant::from_nanos(now + rng.random_range(0..furthest));
            calendar.push(at, order);
            sorted.insert((at, order));
            while rng.random_bool(0.48) && !sorted.is_empty() {
                let popped = calendar.pop_through(Instant::NEVER);
                assert_eq!(popped, sorted.pop_first());
                now = popped.unwrap().0.nanos();
            }
        }
        assert!(std::iter::from_fn(|| calendar.pop_through(Instant::NEVER)).eq(sorted));
    }

    #[test]
    fn equals_keep_their_order_past_a_full_lane_and_a_pruning() {
        let (mut calendar, at) = (Calendar::default(), Instant::from_nanos(7));
        let count = LONGEST_LANE + 10;
        (0..count).for_each(|order| calendar.push(at, order));
        assert_eq!(calendar.pop_through(Instant::from_nanos(6)), None);
        assert_eq!(calendar.pop_through(at), Some((at, 0)));
        calendar.push(at, count);
        calendar.prune(count, |_| false);
        calendar.prune(0, |order| order % 2 == 0);
        let popped = std::iter::from_fn(|| calendar.pop_through(at)).map(|(_, order)| order);
        assert!(popped.eq((2..=count).step_by(2)));
    }
}
