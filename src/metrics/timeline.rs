//! The stretch of a run that counts, and its division into rows.

use std::ops::{Index, IndexMut};

use crate::time::{Instant, Span};

/// What every meter needs to know about a run's time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// The end of the warm-up.
    pub measured_from: Instant,
    pub end: Instant,
    /// The timeline's step; `None` if nobody asked for a timeline.
    pub interval: Option<Span>,
    pub window: Span,
}

impl Frame {
    pub fn counts(&self, time: Instant) -> bool {
        time >= self.measured_from
    }

    /// The end of the window that `time` lies in. The warm-up's end cuts one in two, and a piece too
    /// small to judge by joins its neighbour.
    pub fn window_end(&self, time: Instant) -> Instant {
        if !self.counts(time) {
            return self.measured_from;
        }
        let least = self.window.scaled(0.25);
        let next = time
            .max(self.measured_from + least)
            .rounded_down_to(self.window)
            + self.window;
        if next + least > self.end {
            Instant::NEVER
        } else {
            next
        }
    }

    /// The end of the timeline's row that `time` lies in.
    pub fn row_end(&self, time: Instant) -> Instant {
        (self.interval).map_or(Instant::NEVER, |step| time.rounded_down_to(step) + step)
    }

    /// The same, or the warm-up's end if that comes first.
    pub fn part_end(&self, time: Instant) -> Instant {
        match self.counts(time) {
            true => self.row_end(time),
            false => self.row_end(time).min(self.measured_from),
        }
    }

    /// How much of `from..to` lies past the warm-up.
    pub fn measured(&self, from: Instant, to: Instant) -> Span {
        (to - from.max(self.measured_from)).max(Span::ZERO)
    }

    pub(super) fn rows<T: Clone + Default>(&self) -> Rows<T> {
        let step = self.interval.unwrap_or(Span::FOREVER).nanos() as u64;
        // One spare row, so that the end itself has one.
        let count = self.end.nanos() as u64 / step + 1;
        Rows {
            step,
            rows: vec![T::default(); count as usize],
            recent: (0, 0),
        }
    }
}

/// A value for each interval, indexed by any moment in it.
#[derive(Debug)]
pub(super) struct Rows<T> {
    step: u64,
    rows: Vec<T>,
    /// The start and position of the row last asked for, which saves most divisions.
    recent: (u64, usize),
}

impl<T> Rows<T> {
    fn position(&self, time: Instant) -> usize {
        (time.nanos() as u64 / self.step) as usize
    }

    /// The rows that `from..to` touches, each with its part of that time.
    pub fn across(
        &mut self,
        from: Instant,
        to: Instant,
    ) -> impl Iterator<Item = (Instant, Instant, &mut T)> {
        let (first, step) = (self.position(from), self.step);
        (self.rows[first..].iter_mut().zip(first as u64..)).map_while(move |(row, position)| {
            let start = Instant::from_nanos((position * step) as i64);
            let from = start.max(from);
            let to = (start + Span::from_nanos(step as i64)).min(to);
            (from < to).then_some((from, to, row))
        })
    }
}

impl<T> Index<Instant> for Rows<T> {
    type Output = T;
    fn index(&self, time: Instant) -> &T {
        &self.rows[self.position(time)]
    }
}

impl<T> IndexMut<Instant> for Rows<T> {
    #[inline(always)]
    fn index_mut(&mut self, time: Instant) -> &mut T {
        if (time.nanos() as u64).wrapping_sub(self.recent.0) >= self.step {
            let position = self.position(time);
            self.recent = (position as u64 * self.step, position);
        }
        &mut self.rows[self.recent.1]
    }
}
