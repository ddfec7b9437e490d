//! Least recently used, for a layer whose hits are slept through. It goes by the time of each entry's
//! last use, so that a hit can be entered long after it came.

use prefetch_index::prefetch_index;

use super::Policy;
use crate::sim::calendar::Calendar;
use crate::sim::layer::store::{Column, Slot};
use crate::time::{Instant, Span};

/// Times are kept this much later, which leaves room to put the entries of the start in order.
const LEAD: Span = Span::SECOND;
/// In place of a time: the slot is free, and is in line or is not.
const GONE: Instant = Instant::NEVER;
const UNLISTED: Instant = Instant::START;

pub(super) struct TimedLru {
    /// By copy. A slot is in line once, under a time no later than its last use.
    lines: Vec<Calendar<Slot>>,
    firsts: Vec<Option<(Instant, Slot)>>,
    used: Column<Instant>,
    last_seeded: Instant,
}

impl TimedLru {
    pub fn new(copies: usize) -> Self {
        Self {
            lines: Vec::from_iter((0..copies).map(|_| Calendar::default())),
            firsts: vec![None; copies],
            used: Column::default(),
            last_seeded: UNLISTED,
        }
    }

    #[inline]
    fn order_of(&mut self, time: Instant) -> Instant {
        if time > Instant::START {
            return time + LEAD;
        }
        self.last_seeded = self.last_seeded + Span::from_nanos(1);
        self.last_seeded
    }
}

impl Policy for TimedLru {
    fn add(&mut self, copy: usize, slot: Slot, now: Instant) {
        let used = self.order_of(now);
        if std::mem::replace(&mut self.used[slot], used) == UNLISTED {
            self.lines[copy].push(used, slot);
        }
    }

    fn remove(&mut self, _: usize, slot: Slot) {
        self.used[slot] = GONE;
    }

    fn victim(&mut self, copy: usize) -> Option<Slot> {
        let (line, first) = (&mut self.lines[copy], &mut self.firsts[copy]);
        loop {
            let (listed, slot) = first.take().or_else(|| line.pop_through(Instant::NEVER))?;
            match self.used[slot] {
                GONE => self.used[slot] = UNLISTED,
                used if used > listed => line.push(used, slot),
                _ => {
                    *first = Some((listed, slot));
                    return Some(slot);
                }
            }
        }
    }

    fn foresee(&mut self, copy: usize, victims: &mut Vec<Slot>) {
        self.lines[copy].preview(|slot| {
            prefetch_index(self.used.as_slice(), slot as usize);
            victims.push(slot);
        });
    }

    fn hit(&mut self, _: usize, slot: Slot, time: Instant) {
        self.used[slot] = self.used[slot].max(self.order_of(time));
    }

    fn overwritten(&mut self, copy: usize, slot: Slot, now: Instant) {
        self.hit(copy, slot, now);
    }

    fn last_use(&self, slot: Slot) -> Option<Instant> {
        Some(self.used[slot] - LEAD)
    }
}
