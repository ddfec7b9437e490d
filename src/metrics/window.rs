//! The worst `window` of a run, by its share of failures and by its 99th percentile of latency.

use std::collections::BTreeMap;

use super::{Metric, Metrics};
use crate::time::{Instant, Span};

/// Beyond this many, a window's latencies are rounded, so that they merge.
const MOST_SAMPLES: usize = 1 << 16;

/// Requests are dated by their arrival, so a window stays open until they all have an outcome.
#[derive(Clone, Debug, Default)]
pub(super) struct Windows {
    start: Instant,
    current: Window,
    unfinished: BTreeMap<Instant, Window>,
    /// No request that arrived before this is still to be reported.
    settled: Instant,
    worst_error_ratio: Option<f64>,
    worst_latency: Span,
}

#[derive(Clone, Debug, Default)]
struct Window {
    ends: Instant,
    requests: u64,
    outcomes: u64,
    failed: u64,
    /// Only the latencies that could set a record, each with its count.
    slow: Vec<(Span, u64)>,
}

impl Windows {
    #[inline(always)]
    pub fn add_requests(&mut self, arrived: Instant, count: u64) {
        match arrived >= self.start {
            true => self.current.requests += count,
            false => self.add_late_requests(arrived, count),
        }
    }

    #[cold]
    fn add_late_requests(&mut self, arrived: Instant, count: u64) {
        if let Some((_, window)) = self.unfinished.range_mut(..=arrived).next_back() {
            window.requests += count;
        }
    }

    #[inline(always)]
    pub fn add_outcomes(&mut self, arrived: Instant, latency: Span, count: u64, failed: bool) {
        let slow = Some(latency).filter(|&it| it > self.worst_latency);
        match arrived >= self.start {
            true => self.current.add_outcomes(slow, count, failed),
            false => self.add_late_outcomes(arrived, slow, count, failed),
        }
    }

    fn add_late_outcomes(
        &mut self,
        arrived: Instant,
        slow: Option<Span>,
        count: u64,
        failed: bool,
    ) {
        if let Some((&start, window)) = self.unfinished.range_mut(..=arrived).next_back() {
            window.add_outcomes(slow, count, failed);
            self.close_if_finished(start);
        }
    }

    pub fn begin(&mut self, start: Instant) {
        let ended = std::mem::replace(&mut self.start, start);
        self.current.ends = start;
        self.unfinished
            .insert(ended, std::mem::take(&mut self.current));
    }

    pub fn settle(&mut self, until: Instant) {
        let before = std::mem::replace(&mut self.settled, until);
        let newly = self
            .unfinished
            .iter()
            .rev()
            .take_while(|(_, it)| it.ends > before);
        for start in Vec::from_iter(newly.map(|(&start, _)| start)) {
            self.close_if_finished(start);
        }
    }

    fn close_if_finished(&mut self, start: Instant) {
        let is_finished =
            |window: &Window| window.ends <= self.settled && window.outcomes == window.requests;
        if !self.unfinished.get(&start).is_some_and(is_finished) {
            return;
        }
        let Some(mut window) = self.unfinished.remove(&start).filter(|it| it.requests > 0) else {
            return;
        };
        let ratio = window.failed as f64 / window.requests as f64;
        self.worst_error_ratio = Some(self.worst_error_ratio.unwrap_or(0.0).max(ratio));
        let mut slower = window.requests / 100;
        if window.slow.iter().map(|&(_, count)| count).sum::<u64>() <= slower {
            return;
        }
        window.slow.sort_unstable();
        for &(latency, count) in window.slow.iter().rev() {
            if count > slower {
                self.worst_latency = self.worst_latency.max(latency);
                break;
            }
            slower -= count;
        }
    }

    /// `metrics` must hold the whole run's percentile, whose rounding may put it above these.
    pub fn finish(&mut self, metrics: &mut Metrics) {
        self.begin(Instant::NEVER);
        self.settle(Instant::NEVER);
        metrics[Metric::WorstErrorRatio] = self.worst_error_ratio;
        metrics[Metric::WorstLatencyP99Ms] =
            metrics[Metric::LatencyP99Ms].map(|whole| whole.max(self.worst_latency.millis()));
    }
}

impl Window {
    #[inline(always)]
    fn add_outcomes(&mut self, slow: Option<Span>, count: u64, failed: bool) {
        self.outcomes += count;
        self.failed += u64::from(failed);
        if let Some(latency) = slow {
            self.add_slow(latency, count);
        }
    }

    fn add_slow(&mut self, latency: Span, count: u64) {
        match self.slow.last_mut() {
            Some((last, so_far)) if *last == latency => *so_far += count,
            _ => self.slow.push((latency, count)),
        }
        if self.slow.len() == MOST_SAMPLES {
            self.merge_neighbours();
        }
    }

    /// Leaves at most a thousand for each factor of e, which is fewer than half of them.
    #[cold]
    fn merge_neighbours(&mut self) {
        self.slow.sort_unstable();
        self.slow.dedup_by(|next, kept| {
            let is_near = next.0 <= kept.0.scaled(1.001);
            kept.1 += if is_near { next.1 } else { 0 };
            is_near
        });
    }
}
