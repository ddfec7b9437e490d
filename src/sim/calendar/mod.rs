//! A queue of timed items whose cost does not grow with its size.
//!
//! Items that arrive in time order, as those with one fixed delay do, wait in a plain lane. The
//! others go to a radix heap, which gives them back in short sorted batches. The few that arrive
//! too late for their batch go to a binary heap.

mod radix;

use std::cmp::{Ordering, Reverse};
use std::collections::{BinaryHeap, VecDeque};

use radix::Radix;

use crate::time::Instant;

const LONGEST_LANE: usize = 1 << 18;
/// About as many reads from memory as a processor can have under way.
const BATCH: usize = 32;

type Timed<T> = (Instant, T);

/// Pops the earliest item first, and equals in the order pushed.
pub(super) struct Calendar<T> {
    next: Instant,
    len: usize,
    lane: VecDeque<Timed<T>>,
    /// Only the lane holds this time or a later one, so it may win ties.
    lane_from: Instant,
    /// Latest first. Empty only if `far` is, or until the next pop.
    batch: Vec<Timed<T>>,
    far: Radix<T>,
    /// The earliest time in `batch` and `far`.
    next_in_batch: Instant,
    latecomers: BinaryHeap<Latecomer<T>>,
    latecomers_so_far: u64,
    /// How many at the head of the lane, and of the batch, have been previewed.
    previewed: [usize; 2],
}

struct Latecomer<T> {
    order: Reverse<(Instant, u64)>,
    item: T,
}

impl<T> Ord for Latecomer<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order.cmp(&other.order)
    }
}

impl<T> PartialOrd for Latecomer<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Latecomer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<T> Eq for Latecomer<T> {}

impl<T> Default for Calendar<T> {
    fn default() -> Self {
        Self {
            next: Instant::NEVER,
            len: 0,
            lane: VecDeque::new(),
            lane_from: Instant::START,
            batch: Vec::new(),
            far: Radix::default(),
            next_in_batch: Instant::NEVER,
            latecomers: BinaryHeap::new(),
            latecomers_so_far: 0,
            previewed: [0; 2],
        }
    }
}

impl<T: Copy> Calendar<T> {
    /// The time of the earliest item, or never.
    #[inline]
    pub fn next(&self) -> Instant {
        self.next
    }

    #[inline(always)]
    pub fn push(&mut self, at: Instant, item: T) {
        debug_assert!(Instant::START <= at && at < Instant::NEVER);
        self.len += 1;
        self.next = self.next.min(at);
        if at >= self.lane_from && self.lane.len() < LONGEST_LANE {
            self.lane_from = at;
            return self.lane.push_back((at, item));
        }
        self.push_out_of_order(at, item);
    }

    fn push_out_of_order(&mut self, at: Instant, item: T) {
        self.lane_from = self.lane_from.max(Instant::from_nanos(at.nanos() + 1));
        if at > self.far.horizon() {
            self.next_in_batch = self.next_in_batch.min(at);
            self.far.push(at, item);
        } else {
            self.latecomers_so_far += 1;
            let order = Reverse((at, self.latecomers_so_far));
            self.latecomers.push(Latecomer { order, item });
        }
    }

    /// The earliest item, unless it is later than `limit`.
    #[inline(always)]
    pub fn pop_through(&mut self, limit: Instant) -> Option<Timed<T>> {
        let at = self.next;
        if at > limit || self.len == 0 {
            return None;
        }
        self.len -= 1;
        let (_, item) = if let Some(first) = self.lane.pop_front_if(|first| first.0 == at) {
            self.previewed[0] = self.previewed[0].saturating_sub(1);
            first
        } else if at == self.next_in_batch {
            self.pop_from_batch()?
        } else {
            (at, self.latecomers.pop()?.item)
        };
        let in_lane = self.lane.front().map_or(Instant::NEVER, |&(at, _)| at);
        let late = (self.latecomers.peek()).map_or(Instant::NEVER, |first| first.order.0.0);
        self.next = self.next_in_batch.min(in_lane).min(late);
        Some((at, item))
    }

    #[inline]
    fn pop_from_batch(&mut self) -> Option<Timed<T>> {
        self.top_up();
        let first = self.batch.pop();
        self.previewed[1] = self.previewed[1].saturating_sub(1);
        self.top_up();
        self.next_in_batch = self.batch.last().map_or(Instant::NEVER, |&(at, _)| at);
        first
    }

    #[inline]
    fn top_up(&mut self) {
        if self.batch.is_empty() {
            self.take_batch();
        }
    }

    #[cold]
    fn take_batch(&mut self) {
        while self.batch.len() < BATCH && !self.far.is_empty() {
            self.far.take_earliest(&mut self.batch);
        }
        self.batch.reverse();
    }

    /// Shows `visit` the items that are about to be popped, a batch at a time and each once. If it
    /// reads what they refer to, the waits for memory overlap instead of adding up.
    #[inline]
    pub fn preview(&mut self, mut visit: impl FnMut(T)) {
        let [in_lane, in_batch] = &mut self.previewed;
        if *in_lane == 0 {
            *in_lane = self.lane.len().min(BATCH);
            self.lane.range(..*in_lane).for_each(|timed| visit(timed.1));
        }
        if *in_batch == 0 {
            *in_batch = self.batch.len().min(2 * BATCH);
            let soonest = self.batch.iter().rev().take(*in_batch);
            soonest.for_each(|timed| visit(timed.1));
        }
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
        while let Some((at, item)) = old.pop_through(Instant::NEVER) {
            if is_live(&item) {
                self.far.take_spares(&mut old.far);
                self.push(at, item);
            }
        }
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
