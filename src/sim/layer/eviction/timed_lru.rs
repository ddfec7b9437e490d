//! Least recently used, for a layer whose hits are slept through. It goes by the time of each entry's
//! last use, so that a hit can be entered long after it came.
//!
//! Most entries that reach the end of the line have had a hit since, and go back. Their listing holds all
//! that it takes to draw that hit, so no other memory is waited for.

use std::collections::VecDeque;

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
/// So many candidates are found together, so that the waits for them in memory overlap.
const AHEAD: usize = 12;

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
    /// The time that it is listed under takes in all uses until this moment.
    checked: Instant,
}

/// One copy's slots. Each is in it once, under a time no later than its last use.
#[derive(Default)]
struct Line {
    candidates: VecDeque<(Instant, Listing)>,
    others: Calendar<Listing>,
}

pub(in crate::sim::layer) struct TimedLru {
    lines: Vec<Line>,
    /// The last use that it has been told of.
    used: Column<Instant>,
    /// A bit for each slot to which anything has happened since it was listed.
    touched: Column<u64>,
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
        let Line { candidates, others } = &mut self.lines[copy];
        loop {
            while (candidates.len() < AHEAD || others.next() < candidates[0].0)
                && let Some((listed, mut listing)) = others.pop_through(Instant::NEVER)
            {
                let Listing {
                    slot,
                    sleeper,
                    checked,
                } = listing;
                if sleeper.share > 0.0 && self.touched.get(slot / 64) & 1 << (slot % 64) == 0 {
                    listing.checked = now;
                    if let Some(hit) = last_hit(sleeper, checked) {
                        others.push(hit + LEAD, listing);
                        continue;
                    }
                }
                prefetch_index(self.used.as_slice(), slot as usize);
                preview(slot);
                let position = candidates.iter().rposition(|it| it.0 <= listed);
                candidates.insert(position.map_or(0, |it| it + 1), (listed, listing));
            }
            let &(listed, Listing { slot, checked, .. }) = candidates.front()?;
            let used = &mut self.used[slot];
            if *used != GONE {
                // A hit drawn for another purpose may lie where the listing knows better.
                if checked > Instant::START && *used < checked + LEAD {
                    *used = listed;
                }
                return Some((slot, checked));
            }
            *used = UNLISTED;
            candidates.pop_front();
        }
    }

    /// Now that all its hits are known, tells whether the candidate is the victim, or else puts it back.
    #[inline]
    pub fn judge(&mut self, copy: usize, sleeper: Sleeper, now: Instant) -> bool {
        let line = &mut self.lines[copy];
        let has_moved = |(listed, it): &mut (Instant, Listing)| self.used[it.slot] > *listed;
        let Some((_, Listing { slot, .. })) = line.candidates.pop_front_if(has_moved) else {
            return true;
        };
        self.touched[slot / 64] &= !(1 << (slot % 64));
        let checked = now;
        line.others.push(
            self.used[slot],
            Listing {
                slot,
                sleeper,
                checked,
            },
        );
        false
    }
}

impl Policy for TimedLru {
    fn add(&mut self, copy: usize, slot: Slot, now: Instant) {
        let used = self.order_of(now);
        if std::mem::replace(&mut self.used[slot], used) == UNLISTED {
            let (sleeper, checked) = Default::default();
            (self.lines[copy].others).push(
                used,
                Listing {
                    slot,
                    sleeper,
                    checked,
                },
            );
        }
    }

    fn remove(&mut self, _: usize, slot: Slot) {
        self.used[slot] = GONE;
        self.touch(slot);
    }

    /// The candidate that has just been judged to be it.
    fn victim(&mut self, copy: usize) -> Option<Slot> {
        let &(used, listing) = self.lines[copy].candidates.front()?;
        self.evicted_until = Some(used - LEAD);
        Some(listing.slot)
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
