//! Catches the worst moment in fine steps during the run, before its time or length is known.
//!
//! Each scale keeps a short ring of steps, ten times coarser than those of the one before, and
//! holds on to the ring once it has seen far enough past the peak.

use std::collections::VecDeque;
use std::ops::Range;

use super::{CloseUp, PoolLevel};
use crate::time::{Instant, Span};

const FINEST_STEP_NANOS: i64 = 500_000;
const SCALES: u32 = 8;
/// Steps kept on each side of the peak.
const REACH: i64 = 1_024;
/// Those on both sides, the peak's own, and one before them for the level that they start from.
const KEPT: usize = 2 * REACH as usize + 2;
const LEAST_MARGIN: usize = 20;

pub(super) struct CloseUpMeter {
    scales: Vec<Zoom>,
    peak_at: Instant,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    start: Instant,
    most: PoolLevel,
    last: PoolLevel,
}

struct Zoom {
    step: Span,
    open: Sample,
    open_ends: Instant,
    /// Only the steps in which the level changed.
    ring: Vec<Sample>,
    held: Vec<Sample>,
    held_for: Option<Instant>,
}

impl Default for CloseUpMeter {
    fn default() -> Self {
        let scale = |power| Zoom {
            step: Span::from_nanos(FINEST_STEP_NANOS * 10_i64.pow(power)),
            open: Sample::default(),
            open_ends: Instant::from_nanos(FINEST_STEP_NANOS * 10_i64.pow(power)),
            ring: Vec::new(),
            held: Vec::new(),
            held_for: None,
        };
        Self {
            scales: (0..SCALES).map(scale).collect(),
            peak_at: Instant::START,
        }
    }
}

impl CloseUpMeter {
    pub fn set_peak(&mut self, peak_at: Instant) {
        self.peak_at = peak_at;
    }

    #[inline]
    pub fn note(&mut self, now: Instant, level: PoolLevel) {
        let step = Sample {
            start: now,
            most: level,
            last: level,
        };
        self.add_from(0, step);
    }

    #[inline(always)]
    fn add_from(&mut self, first_scale: usize, mut step: Sample) {
        for scale in &mut self.scales[first_scale..] {
            match scale.add(step, self.peak_at) {
                Some(closed) => step = closed,
                None => return,
            }
        }
    }

    /// The finest view that holds the whole surge: the time around the peak with demand above
    /// `threshold`.
    pub fn finish(mut self, threshold: f64, ended: Instant) -> CloseUp {
        for finer in 0..self.scales.len() - 1 {
            self.add_from(finer + 1, self.scales[finer].open);
        }
        let mut scales = self.scales.into_iter().peekable();
        loop {
            let scale = scales.next().expect("the last scale always answers");
            let mut view = scale.view(self.peak_at, ended);
            let peak = ((self.peak_at - view.start).nanos() / view.step.nanos()) as usize;
            let surge = surge_around(&view.levels, peak, threshold);
            let from = surge.start as i64 - (surge.len() / 4).max(LEAST_MARGIN) as i64;
            let to = surge.end + (surge.len() / 2).max(LEAST_MARGIN);
            let time_of = |position| view.start + Span::from_nanos(view.step.nanos() * position);
            let fits = (from >= 0 || view.start == Instant::START)
                && (to <= view.levels.len() || time_of(view.levels.len() as i64) >= ended);
            if fits || scales.peek().is_none() {
                view.start = time_of(from.max(0));
                view.levels.truncate(to);
                view.levels.drain(..from.max(0) as usize);
                return view;
            }
        }
    }
}

impl Zoom {
    /// Returns the step that this one closes, if it opens a new one.
    #[inline(always)]
    fn add(&mut self, step: Sample, peak_at: Instant) -> Option<Sample> {
        if step.start < self.open_ends {
            self.open.most = self.open.most.most(step.most);
            self.open.last = step.last;
            return None;
        }
        let (time, length) = (step.start.nanos(), self.step.nanos());
        let start = time - (time as u64 % length as u64) as i64;
        self.open_ends = Instant::from_nanos(start + length);
        let start = Instant::from_nanos(start);
        let closed = std::mem::replace(&mut self.open, Sample { start, ..step });
        self.ring.push(closed);
        if self.ring.len() == 2 * KEPT {
            self.make_room(peak_at);
        }
        Some(closed)
    }

    /// Forgets old steps, but holds on to them if the peak is among them.
    #[cold]
    fn make_room(&mut self, peak_at: Instant) {
        let is_past_peak = (self.open.start - peak_at).nanos() > self.step.nanos() * REACH;
        if is_past_peak && self.held_for != Some(peak_at) {
            self.held.clone_from(&self.ring);
            self.held_for = Some(peak_at);
        }
        self.ring.drain(..KEPT);
    }

    /// Every step within reach of the peak.
    fn view(mut self, peak_at: Instant, ended: Instant) -> CloseUp {
        self.ring.push(self.open);
        let held = self.held_for == Some(peak_at);
        let mut changes = VecDeque::from(if held { self.held } else { self.ring });
        let step = self.step.nanos();
        let peak = peak_at.nanos() / step;
        let first = (peak - REACH).max(0);
        let last = (peak + REACH).min((ended.nanos() - 1) / step).max(peak);
        let mut carried = PoolLevel::default();
        let most_in = |position| {
            let (start, mut most) = (Instant::from_nanos(position * step), carried);
            while let Some(change) = changes.pop_front_if(|change| change.start <= start) {
                most = if change.start == start {
                    carried.most(change.most)
                } else {
                    change.last
                };
                carried = change.last;
            }
            most
        };
        CloseUp {
            start: Instant::from_nanos(first * step),
            step: self.step,
            levels: (first..=last).map(most_in).collect(),
        }
    }
}

/// The steps around `peak` with demand above `threshold`, bridging dips that are short beside them.
fn surge_around(levels: &[PoolLevel], peak: usize, threshold: f64) -> Range<usize> {
    let high = |&position: &usize| f64::from(levels[position].demand()) > threshold;
    let mut surge = peak..peak + 1;
    loop {
        let bridge = surge.len() / 4 + 1;
        let before = (surge.start.saturating_sub(bridge)..surge.start).find(high);
        let after = (surge.end..levels.len().min(surge.end + bridge)).rfind(high);
        if before.is_none() && after.is_none() {
            return surge;
        }
        surge = before.unwrap_or(surge.start)..after.map_or(surge.end, |last| last + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_two_second_spike_in_a_day_keeps_its_shape() {
        let at = |millis| Instant::START + Span::from_millis(millis);
        let level = |connections| PoolLevel {
            connections,
            queue: 0,
        };
        let mut close_up = CloseUpMeter::default();
        // A triangle 1,000 high, from 1 h to 2 s later, then ripples for the rest of the day.
        close_up.set_peak(at(3_601_000));
        for millis in 0..=2_000_i64 {
            let height = 1_000 - (millis - 1_000).unsigned_abs() as u32;
            close_up.note(at(3_600_000 + millis), level(height));
        }
        for second in 3_603..86_400 {
            close_up.note(at(second * 1_000), level(second as u32 % 2));
        }
        let view = close_up.finish(100.0, at(86_400_000));

        assert_eq!(view.step, Span::from_millis(5));
        let height_at = |millis| {
            let position = (at(millis) - view.start).nanos() / view.step.nanos();
            view.levels[position as usize].connections
        };
        let heights = [3_599_900, 3_600_500, 3_601_000, 3_602_500].map(height_at);
        assert_eq!(heights, [0, 504, 1_000, 0]);
        assert!(view.levels.len() < 800, "it shows little but the spike");
    }
}
