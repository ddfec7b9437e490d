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
    stint: Stint,
    connection_nanos: u128,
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

/// The time within one row of the timeline, and on one side of the warm-up's end.
struct Stint {
    began: Instant,
    ends: Instant,
    counts: bool,
    most: PoolLevel,
    most_demand: u32,
    connection_nanos: u128,
}

impl Stint {
    fn starting(began: Instant, frame: Frame) -> Self {
        let counts = frame.counts(began);
        let next_row = frame.interval.map_or(Instant::NEVER, |step| {
            Instant::START + (began.since_start() + Span::from_nanos(1)).rounded_up_to(step)
        });
        Self {
            began,
            ends: if counts {
                next_row
            } else {
                next_row.min(frame.measured_from)
            },
            counts,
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
            keys_loading: 0,
            since: Instant::START,
            stint: Stint::starting(Instant::START, frame),
            connection_nanos: 0,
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
        while self.stint.ends <= now {
            self.next_stint(now, timeline);
        }
        self.hold_until(now);
        (self.level, self.keys_loading) = (level, keys_loading);
        self.reach_level();
        if let Some(camera) = &mut self.camera {
            camera.note(now, level);
        }
    }

    /// Accounts for the present level having lasted until `now`, within the stint.
    #[inline(always)]
    fn hold_until(&mut self, now: Instant) {
        let since = std::mem::replace(&mut self.since, now);
        self.stint.connection_nanos +=
            u128::from(self.level.connections) * u128::from((now.nanos() - since.nanos()) as u64);
        if self.level.queue > 0 && self.stint.counts && since < now {
            self.saturation.extend(since, now, self.level.queue);
        }
    }

    #[inline(always)]
    fn reach_level(&mut self) {
        let (stint, level) = (&mut self.stint, self.level);
        stint.most = stint.most.most(level);
        stint.most_demand = stint.most_demand.max(level.demand());
        if level.demand() > self.peak_demand && stint.counts {
            self.note_peak_demand();
        }
    }

    /// Enters the stint in its row and in the totals. Until the run is over, a row's
    /// `connections_mean` holds the sum that it is the mean of.
    fn close_stint(&mut self, at: Instant, timeline: &mut Rows<TimelineRow>) {
        self.hold_until(at);
        let (stint, row) = (&self.stint, &mut timeline[self.stint.began]);
        row.connections_max = row.connections_max.max(stint.most.connections.into());
        row.queue_max = row.queue_max.max(stint.most.queue.into());
        row.demand_max = row.demand_max.max(stint.most_demand.into());
        row.connections_mean += stint.connection_nanos as f64;
        if stint.counts {
            self.peak = self.peak.most(stint.most);
            self.connection_nanos += stint.connection_nanos;
        }
    }

    #[cold]
    fn next_stint(&mut self, level_ends: Instant, timeline: &mut Rows<TimelineRow>) {
        self.close_stint(self.stint.ends, timeline);
        self.stint = Stint::starting(self.since, self.frame);
        if self.since < level_ends {
            self.reach_level();
        }
    }

    fn note_peak_demand(&mut self) {
        self.peak_demand = self.level.demand();
        (self.peak_at, self.keys_at_peak) = (self.since, self.keys_loading);
        if let Some(camera) = &mut self.camera {
            camera.aim(self.since);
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
        while self.stint.ends < ended {
            self.next_stint(ended, timeline);
        }
        self.close_stint(ended, timeline);
        for (from, to, row) in timeline.across(Instant::START, ended) {
            row.connections_mean /= (to - from).nanos() as f64;
        }
        self.saturation.close();
        let measured = self.frame.measured(Instant::START, ended);
        let mean =
            (measured > Span::ZERO).then(|| self.connection_nanos as f64 / measured.nanos() as f64);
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
