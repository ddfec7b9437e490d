//! The pool over time: exact peaks, the mean, and stretches with loads waiting.

use super::close_up::Camera;
use super::timeline::Rows;
use super::{CloseUp, Evidence, Frame, Metric, Metrics, PoolLevel, Stretch, TimelineRow};
use crate::time::{Instant, Span};

pub(super) struct PoolMeter {
    frame: Frame,
    level: PoolLevel,
    keys_loading: usize,
    since: Instant,
    connection_nanos: f64,
    peak: PoolLevel,
    peak_demand: u32,
    peak_at: Instant,
    keys_at_peak: usize,
    saturation: Saturation,
    camera: Option<Camera>,
}

impl PoolLevel {
    pub fn demand(self) -> u32 {
        self.connections + self.queue
    }

    pub(super) fn most(self, other: Self) -> Self {
        Self {
            connections: self.connections.max(other.connections),
            queue: self.queue.max(other.queue),
        }
    }
}

impl TimelineRow {
    fn reach(&mut self, level: PoolLevel) {
        self.connections_max = self.connections_max.max(level.connections.into());
        self.queue_max = self.queue_max.max(level.queue.into());
        self.demand_max = self.demand_max.max(level.demand().into());
    }
}

impl PoolMeter {
    pub fn new(frame: Frame) -> Self {
        Self {
            frame,
            level: PoolLevel::default(),
            keys_loading: 0,
            since: Instant::START,
            connection_nanos: 0.0,
            peak: PoolLevel::default(),
            peak_demand: 0,
            peak_at: frame.measured_from,
            keys_at_peak: 0,
            saturation: Saturation::default(),
            camera: frame.interval.map(|_| Camera::default()),
        }
    }

    pub fn change(
        &mut self,
        now: Instant,
        level: PoolLevel,
        keys_loading: usize,
        timeline: &mut Rows<TimelineRow>,
    ) {
        self.hold_until(now, timeline);
        (self.level, self.keys_loading) = (level, keys_loading);
        if self.frame.counts(now) {
            self.note_peaks(now);
        }
        if let Some(camera) = &mut self.camera {
            timeline[now].reach(level);
            camera.note(now, level);
        }
    }

    /// Accounts for the present level having lasted until `now`. Until the run is over, a row's
    /// `connections_mean` holds the sum that it is the mean of.
    fn hold_until(&mut self, now: Instant, timeline: &mut Rows<TimelineRow>) {
        let (since, level) = (std::mem::replace(&mut self.since, now), self.level);
        if level.demand() == 0 {
            return;
        }
        let connections = f64::from(level.connections);
        if now > self.frame.measured_from {
            if !self.frame.counts(since) {
                self.note_peaks(self.frame.measured_from);
            }
            self.connection_nanos += connections * self.frame.measured(since, now).nanos() as f64;
            if level.queue > 0 {
                let from = since.max(self.frame.measured_from);
                self.saturation.extend(from, now, level.queue);
            }
        }
        if self.frame.interval.is_some() {
            for (from, to, row) in timeline.across(since, now) {
                row.reach(level);
                row.connections_mean += connections * (to - from).nanos() as f64;
            }
        }
    }

    fn note_peaks(&mut self, now: Instant) {
        self.peak = self.peak.most(self.level);
        if self.level.demand() > self.peak_demand {
            self.peak_demand = self.level.demand();
            (self.peak_at, self.keys_at_peak) = (now, self.keys_loading);
            if let Some(camera) = &mut self.camera {
                camera.aim(now);
            }
        }
    }

    /// Writes the pool's figures, with its long saturations as `evidence.trouble`.
    pub fn finish(
        mut self,
        ended: Instant,
        timeline: &mut Rows<TimelineRow>,
        metrics: &mut Metrics,
        evidence: &mut Evidence,
    ) -> Option<CloseUp> {
        self.hold_until(ended, timeline);
        for (from, to, row) in timeline.across(Instant::START, ended) {
            row.connections_mean /= (to - from).nanos() as f64;
        }
        self.saturation.close();
        let measured = self.frame.measured(Instant::START, ended);
        let mean = (measured > Span::ZERO).then(|| self.connection_nanos / measured.nanos() as f64);
        metrics[Metric::PeakConnections] = Some(self.peak.connections.into());
        metrics[Metric::MeanConnections] = mean;
        metrics[Metric::PeakQueue] = Some(self.peak.queue.into());
        metrics[Metric::PeakDemand] = Some(self.peak_demand.into());
        metrics[Metric::SaturatedS] = Some(self.saturation.total.seconds());
        metrics[Metric::LongestSaturationS] = Some(self.saturation.longest.seconds());
        evidence.peak_at = self.peak_at;
        evidence.keys_at_peak = self.keys_at_peak as u64;
        evidence.worst_saturation = self.saturation.worst.map(|(stretch, _)| stretch);
        evidence.saturations = self.saturation.count;
        evidence.trouble = self.saturation.trouble;

        let usual = mean.unwrap_or_default();
        let surge_above = usual + (f64::from(self.peak_demand) - usual) / 10.0;
        let camera = self.camera.filter(|_| self.peak_demand > 0)?;
        Some(camera.develop(surge_above, ended))
    }
}

/// Stretches with loads waiting, each with its longest queue.
#[derive(Default)]
struct Saturation {
    open: Option<(Stretch, u32)>,
    worst: Option<(Stretch, u32)>,
    count: u64,
    total: Span,
    longest: Span,
    /// From the first stretch of a second or more to the last.
    trouble: Option<Stretch>,
}

impl Saturation {
    fn extend(&mut self, from: Instant, to: Instant, queue: u32) {
        match &mut self.open {
            Some((stretch, longest_queue)) if stretch.to == from => {
                stretch.to = to;
                *longest_queue = queue.max(*longest_queue);
            }
            _ => {
                self.close();
                self.open = Some((Stretch { from, to }, queue));
            }
        }
    }

    fn close(&mut self) {
        let Some((stretch, queue)) = self.open.take() else {
            return;
        };
        let length = stretch.to - stretch.from;
        self.count += 1;
        self.total = self.total + length;
        self.longest = self.longest.max(length);
        if self.worst.is_none_or(|(_, worst)| queue > worst) {
            self.worst = Some((stretch, queue));
        }
        if length >= Span::SECOND {
            self.trouble = Some(stretch.joined(self.trouble));
        }
    }
}

impl Stretch {
    /// The shortest stretch that covers both.
    pub(super) fn joined(self, other: Option<Stretch>) -> Stretch {
        other.map_or(self, |other| Stretch {
            from: self.from.min(other.from),
            to: self.to.max(other.to),
        })
    }
}
