//! The pool over time: exact peaks, the mean, and stretches with loads waiting.

use super::close_up::CloseUpMeter;
use super::saturation::Saturations;
use super::timeline::Rows;
use super::{CloseUp, Evidence, Frame, Metric, Metrics, PoolLevel, TimelineRow};
use crate::time::{Instant, Span};

pub(super) struct PoolMeter {
    frame: Frame,
    level: PoolLevel,
    since: Instant,
    part: RowPart,
    connection_nanos: u128,
    peak: PoolLevel,
    peak_demand: u32,
    peak_at: Instant,
    warm_up_peak: (PoolLevel, Instant),
    saturation: Saturations,
    close_up: Option<CloseUpMeter>,
}

/// The time within one row of the timeline, and on one side of the warm-up's end.
struct RowPart {
    began: Instant,
    ends: Instant,
    counts: bool,
    most: PoolLevel,
    most_demand: u32,
    connection_nanos: u128,
}

impl RowPart {
    fn starting(began: Instant, frame: Frame) -> Self {
        Self {
            began,
            ends: frame.part_end(began),
            counts: frame.counts(began),
            most: PoolLevel::default(),
            most_demand: 0,
            connection_nanos: 0,
        }
    }
}

impl PoolMeter {
    pub fn new(frame: Frame) -> Self {
        Self {
            frame,
            level: PoolLevel::default(),
            since: Instant::START,
            part: RowPart::starting(Instant::START, frame),
            connection_nanos: 0,
            peak: PoolLevel::default(),
            peak_demand: 0,
            peak_at: frame.measured_from,
            warm_up_peak: Default::default(),
            saturation: Saturations::default(),
            close_up: frame.interval.map(|_| CloseUpMeter::default()),
        }
    }

    pub fn change(&mut self, now: Instant, level: PoolLevel, timeline: &mut Rows<TimelineRow>) {
        while self.part.ends <= now {
            self.next_part(now, timeline);
        }
        self.hold_until(now);
        self.level = level;
        self.reach_level();
        if let Some(close_up) = &mut self.close_up {
            close_up.note(now, level);
        }
    }

    /// Accounts for the present level having lasted until `now`, within the part.
    #[inline(always)]
    fn hold_until(&mut self, now: Instant) {
        let since = std::mem::replace(&mut self.since, now);
        self.part.connection_nanos +=
            u128::from(self.level.connections) * u128::from((now.nanos() - since.nanos()) as u64);
        if self.level.queue > 0 && self.part.counts && since < now {
            self.saturation.extend(since, now, self.level.queue);
        }
    }

    #[inline(always)]
    fn reach_level(&mut self) {
        let (part, level) = (&mut self.part, self.level);
        part.most = part.most.most(level);
        part.most_demand = part.most_demand.max(level.demand());
        if level.demand() > self.peak_demand && part.counts {
            self.note_peak_demand();
        } else if !part.counts && level.demand() > self.warm_up_peak.0.demand() {
            self.warm_up_peak = (level, self.since);
        }
    }

    /// Enters the part in its row and in the totals. Until the run is over, a row's
    /// `connections_mean` holds the sum that it is the mean of.
    fn close_part(&mut self, at: Instant, timeline: &mut Rows<TimelineRow>) {
        self.hold_until(at);
        let (part, row) = (&self.part, &mut timeline[self.part.began]);
        row.connections_max = row.connections_max.max(part.most.connections.into());
        row.queue_max = row.queue_max.max(part.most.queue.into());
        row.demand_max = row.demand_max.max(part.most_demand.into());
        row.connections_mean += part.connection_nanos as f64;
        if part.counts {
            self.peak = self.peak.most(part.most);
            self.connection_nanos += part.connection_nanos;
        }
    }

    #[cold]
    fn next_part(&mut self, level_ends: Instant, timeline: &mut Rows<TimelineRow>) {
        self.close_part(self.part.ends, timeline);
        self.part = RowPart::starting(self.since, self.frame);
        if self.since < level_ends {
            self.reach_level();
        }
    }

    fn note_peak_demand(&mut self) {
        self.peak_demand = self.level.demand();
        self.peak_at = self.since;
        if let Some(close_up) = &mut self.close_up {
            close_up.set_peak(self.since);
        }
    }

    pub fn finish(
        mut self,
        ended: Instant,
        timeline: &mut Rows<TimelineRow>,
        metrics: &mut Metrics,
        evidence: &mut Evidence,
    ) -> Option<CloseUp> {
        while self.part.ends < ended {
            self.next_part(ended, timeline);
        }
        self.close_part(ended, timeline);
        for (from, to, row) in timeline.across(Instant::START, ended) {
            row.connections_mean /= (to - from).nanos() as f64;
        }
        let waits = self.saturation.finish();
        let measured = self.frame.measured(Instant::START, ended);
        let mean =
            (measured > Span::ZERO).then(|| self.connection_nanos as f64 / measured.nanos() as f64);
        metrics[Metric::PeakConnections] = Some(self.peak.connections.into());
        metrics[Metric::MeanConnections] = mean;
        metrics[Metric::PeakQueue] = Some(self.peak.queue.into());
        metrics[Metric::PeakDemand] = Some(self.peak_demand.into());
        metrics[Metric::SaturatedS] = Some(waits.total.seconds());
        metrics[Metric::LongestSaturationS] = Some(waits.longest.seconds());
        evidence.peak_at = self.peak_at;
        evidence.warm_up_peak = self.warm_up_peak;
        evidence.pool = waits;

        let usual = mean.unwrap_or_default();
        let surge_above = usual + (f64::from(self.peak_demand) - usual) / 10.0;
        let close_up = self.close_up.filter(|_| self.peak_demand > 0)?;
        Some(close_up.finish(surge_above, ended))
    }
}
