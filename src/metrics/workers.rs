//! The workers and their backlog over time. A level that lasts no time at all does not count.

use super::saturation::Saturations;
use super::timeline::Rows;
use super::{Evidence, Frame, Metric, Metrics, TimelineRow};
use crate::fact::{SleptWorkers, WorkerStep};
use crate::time::Instant;

pub(super) struct WorkerMeter {
    frame: Frame,
    pub busy: u32,
    slept: SleptWorkers,
    pub backlog: u32,
    since: Instant,
    /// The time within one row of the timeline and on one side of the warm-up's end, and the most
    /// workers and waiting attempts in it.
    part: (Instant, Instant),
    most: [u32; 2],
    peak: [u32; 2],
    warm_up_backlog: (u32, Instant),
    saturations: Saturations,
}

impl WorkerMeter {
    pub fn new(frame: Frame) -> Self {
        Self {
            frame,
            busy: 0,
            slept: SleptWorkers::default(),
            backlog: 0,
            since: Instant::START,
            part: (Instant::START, frame.part_end(Instant::START)),
            most: [0; 2],
            peak: [0; 2],
            warm_up_backlog: Default::default(),
            saturations: Saturations::default(),
        }
    }

    #[inline(always)]
    pub fn step(&mut self, step: WorkerStep, now: Instant, timeline: &mut Rows<TimelineRow>) {
        self.advance(now, timeline);
        match step {
            WorkerStep::Queues => self.backlog += 1,
            WorkerStep::LeavesQueue => self.backlog -= 1,
            WorkerStep::Takes => self.busy += 1,
            WorkerStep::Frees => self.busy -= 1,
        }
    }

    pub fn set_slept(
        &mut self,
        slept: SleptWorkers,
        now: Instant,
        timeline: &mut Rows<TimelineRow>,
    ) {
        self.advance(now, timeline);
        self.slept = slept;
    }

    #[inline(always)]
    fn advance(&mut self, now: Instant, timeline: &mut Rows<TimelineRow>) {
        if now >= self.part.1 {
            self.close_parts(now, timeline);
        }
        self.hold_until(now);
    }

    #[inline(always)]
    fn hold_until(&mut self, now: Instant) {
        if self.since < now {
            self.most[0] = self.most[0]
                .max(self.busy + self.slept.mean)
                .max(self.slept.peak);
            if self.backlog > 0 {
                self.hold_backlog(now);
            }
            self.since = now;
        }
    }

    #[inline(never)]
    fn hold_backlog(&mut self, now: Instant) {
        self.most[1] = self.most[1].max(self.backlog);
        if self.frame.counts(self.since) {
            self.saturations.extend(self.since, now, self.backlog);
        } else if self.backlog > self.warm_up_backlog.0 {
            self.warm_up_backlog = (self.backlog, self.since);
        }
    }

    #[cold]
    fn close_parts(&mut self, now: Instant, timeline: &mut Rows<TimelineRow>) {
        while self.part.1 <= now {
            self.close_part(self.part.1, timeline);
        }
    }

    fn close_part(&mut self, at: Instant, timeline: &mut Rows<TimelineRow>) {
        self.hold_until(at);
        let (began, [workers, backlog]) = (self.part.0, std::mem::take(&mut self.most));
        let row = &mut timeline[began];
        row.workers_max = row.workers_max.max(workers.into());
        row.backlog_max = row.backlog_max.max(backlog.into());
        if self.frame.counts(began) {
            self.peak = [self.peak[0].max(workers), self.peak[1].max(backlog)];
        }
        self.part = (at, self.frame.part_end(at));
    }

    pub fn finish(
        mut self,
        ended: Instant,
        timeline: &mut Rows<TimelineRow>,
        metrics: &mut Metrics,
        evidence: &mut Evidence,
    ) {
        self.close_parts(ended, timeline);
        self.close_part(ended, timeline);
        metrics[Metric::PeakWorkers] = Some(self.peak[0].into());
        metrics[Metric::PeakBacklog] = Some(self.peak[1].into());
        evidence.workers = self.saturations.finish();
        evidence.warm_up_backlog = self.warm_up_backlog;
    }
}
