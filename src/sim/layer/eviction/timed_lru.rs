//! Least recently used, for a layer whose hits are slept through. It goes by the time of each entry's
//! last use, so that a hit can be entered long after it came.
//!
//! Most entries that reach the end of the line have had a hit since, and go back. Their listing holds all
//! that it takes to draw that hit, so no other memory is waited for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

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
/// Listings are kept in order only to this many nanoseconds, until they are candidates.
const GRAIN: i64 = 1 << 24;

/// The stream that sleeps on an entry, with its share of its group's requests. That is 0 for none.
#[derive(Clone, Copy, Default)]
pub(in crate::sim) struct Sleeper {
    pub group: u16,
    pub share: f32,
}

#[derive(Clone, Copy)]
struct Listing {
    slot: Slot,
    sleeper: Sleeper,
    within_grain: u32,
    /// The time that it is listed under takes in all uses until this moment.
    checked: Instant,
}

/// One copy's slots. Each is in it once, under a time no later than its last use.
#[derive(Default)]
struct Line {
    /// Each with the moment until which it was checked.
    candidates: BinaryHeap<Reverse<(Instant, Slot, Instant)>>,
    others: Calendar<Listing>,
}

impl Line {
    #[inline(always)]
    fn list(&mut self, used: Instant, slot: Slot, sleeper: Sleeper, checked: Instant) {
        let within_grain = (used.nanos() & (GRAIN - 1)) as u32;
        let listing = Listing {
            slot,
            sleeper,
            within_grain,
            checked,
        };
        self.others
            .push(Instant::from_nanos(used.nanos() & -GRAIN), listing);
    }

    #[inline(always)]
    fn first(&self) -> Instant {
        self.candidates.peek().map_or(Instant::NEVER, |it| it.0.0)
    }
}

pub(in crate::sim::layer) struct TimedLru {
    lines: Vec<Line>,
    /// The last use that it has been told of.
    used: Column<Instant>,
    /// A bit for each slot to which anything has happened since it was listed.
    touched: Column<u64>,
    /// The slot last added, with its copy, until it is known who sleeps on it.
    newest: Option<(usize, Slot)>,
    found: Vec<Slot>,
    last_seeded: Instant,
    /// When the entry last evicted had been used.
    pub evicted_until: Option<Instant>,
}

impl TimedLru {
    pub fn new(copies: usize) -> Self {
        Self {
            lines: Vec::from_iter((0..copies).map(|_| Line::default())),
            used: Column::default(),
            touched: Column::default(),
            newest: None,
            found: Vec::new(),
            last_seeded: UNLISTED,
            evicted_until: None,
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

    /// The slot's listing may no longer hold.
    #[inline]
    pub fn touch(&mut self, slot: Slot) {
        self.touched[slot / 64] |= 1 << (slot % 64);
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_index(self.used.as_slice(), slot as usize);
    }

    /// The entry that may be the least recently used, and until when its hits are known. [`Self::judge`]
    /// must follow. `last_hit` draws one since a time, and `preview` is shown slots before their turn.
    #[inline]
    pub fn candidate(
        &mut self,
        copy: usize,
        now: Instant,
        mut last_hit: impl FnMut(Sleeper, Instant) -> Option<Instant>,
        preview: impl Fn(Slot),
    ) -> Option<(Slot, Instant)> {
        self.list_newest();
        let line = &mut self.lines[copy];
        loop {
            while let Some((grain, listing)) = line.others.pop_through(line.first()) {
                let Listing {
                    slot,
                    sleeper,
                    mut checked,
                    ..
                } = listing;
                if sleeper.share > 0.0 && self.touched.get(slot / 64) & 1 << (slot % 64) == 0 {
                    if let Some(hit) = last_hit(sleeper, checked) {
                        line.list(hit + LEAD, slot, sleeper, now);
                        continue;
                    }
                    checked = now;
                }
                let listed = grain + Span::from_nanos(listing.within_grain.into());
                line.candidates.push(Reverse((listed, slot, checked)));
                self.found.push(slot);
            }
            // Together, so that the waits for memory overlap.
            for slot in self.found.drain(..) {
                prefetch_index(self.used.as_slice(), slot as usize);
                preview(slot);
            }
            let &Reverse((listed, slot, checked)) = line.candidates.peek()?;
            let used = &mut self.used[slot];
            if *used != GONE {
                // A hit drawn for another purpose may lie where the listing knows better.
                if checked > Instant::START && *used < checked + LEAD {
                    *used = listed;
                }
                return Some((slot, checked));
            }
            *used = UNLISTED;
            line.candidates.pop();
        }
    }

    /// Now that all its hits are known, tells whether the candidate is the victim, or else puts it back.
    #[inline]
    pub fn judge(&mut self, copy: usize, sleeper: Sleeper, now: Instant) -> bool {
        let candidates = &mut self.lines[copy].candidates;
        let has_moved = |it: &&Reverse<(Instant, Slot, _)>| self.used[it.0.1] > it.0.0;
        let Some(&Reverse((_, slot, _))) = candidates.peek().filter(has_moved) else {
            return true;
        };
        candidates.pop();
        self.list(copy, slot, sleeper, now);
        false
    }

    /// A stream sleeps on the slot from now on.
    #[inline]
    pub fn note_sleeper(&mut self, slot: Slot, sleeper: Sleeper, now: Instant) {
        if let Some((copy, _)) = self.newest.take_if(|it| it.1 == slot) {
            self.list(copy, slot, sleeper, now);
        }
    }

    #[inline]
    fn list(&mut self, copy: usize, slot: Slot, sleeper: Sleeper, now: Instant) {
        self.touched[slot / 64] &= !(1 << (slot % 64));
        self.lines[copy].list(self.used[slot], slot, sleeper, now);
    }

    #[inline]
    fn list_newest(&mut self) {
        if let Some((copy, slot)) = self.newest.take() {
            self.list(copy, slot, Sleeper::default(), Instant::START);
        }
    }
}

impl Policy for TimedLru {
    fn add(&mut self, copy: usize, slot: Slot, now: Instant) {
        self.list_newest();
        let used = self.order_of(now);
        if std::mem::replace(&mut self.used[slot], used) == UNLISTED {
            self.newest = Some((copy, slot));
        }
    }

    fn remove(&mut self, _: usize, slot: Slot) {
        self.list_newest();
        self.used[slot] = GONE;
        self.touch(slot);
    }

    /// The candidate that has just been judged to be it.
    fn victim(&mut self, copy: usize) -> Option<Slot> {
        let &Reverse((used, slot, _)) = self.lines[copy].candidates.peek()?;
        debug_assert!(self.used[slot] == used);
        self.evicted_until = Some(used - LEAD);
        Some(slot)
    }

    fn hit(&mut self, _: usize, slot: Slot, time: Instant) {
        self.used[slot] = self.used[slot].max(self.order_of(time));
        self.touch(slot);
    }

    fn overwritten(&mut self, copy: usize, slot: Slot, now: Instant) {
        self.hit(copy, slot, now);
    }

    fn as_timed(&mut self) -> Option<&mut TimedLru> {
        Some(self)
    }
}
