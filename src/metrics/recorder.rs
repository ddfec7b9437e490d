//! Everything that one run is measured by, and how it becomes a [`Run`].

use super::pool::PoolMeter;
use super::timeline::Rows;
use super::{
    CacheMeter, Detail, Evidence, Frame, GroupRun, Metric, Pace, PerSecond, PoolLevel, Run, Served,
    Status, Stretch, Tally, TimelineRow,
};
use crate::time::{Instant, Span};

pub(crate) struct Recorder {
    frame: Frame,
    groups: Vec<Tally>,
    /// Takes whatever is dated within the warm-up, and is never read.
    warm_up: Tally,
    timeline: Rows<TimelineRow>,
    db_rate: PerSecond,
    pool: PoolMeter,
    failures: Option<Stretch>,
}

/// What the simulator knows only once a run is over.
pub(crate) struct Ending {
    pub at: Instant,
    pub status: Status,
    pub paces: Vec<Pace>,
    /// By layer, the shared cache last. `None` where there is no such layer.
    pub layers: [Option<CacheMeter>; 3],
    pub peak_cache_cpu: f64,
}

impl Recorder {
    /// `budgets` tells, for each group, whether it has a `stale_budget`.
    pub fn new(frame: Frame, budgets: impl Iterator<Item = bool>) -> Self {
        let tally = |has_budget| Tally {
            has_budget,
            ..Tally::default()
        };
        Self {
            frame,
            groups: budgets.map(tally).collect(),
            warm_up: Tally::default(),
            timeline: frame.rows(),
            db_rate: PerSecond::default(),
            pool: PoolMeter::new(frame),
            failures: None,
        }
    }

    /// Where to count something of `group` that is dated `time`.
    #[inline]
    pub fn tally(&mut self, group: usize, time: Instant) -> &mut Tally {
        if self.frame.counts(time) {
            &mut self.groups[group]
        } else {
            &mut self.warm_up
        }
    }

    #[inline]
    pub fn arrived(&mut self, group: usize, now: Instant) {
        self.tally(group, now).requests += 1;
        self.timeline[now].requests += 1;
    }

    #[inline(always)]
    pub fn served(&mut self, group: usize, arrived: Instant, now: Instant, served: Served) {
        self.tally(group, arrived).serve(served, now - arrived);
        self.timeline[arrived].hits += u64::from(served.hit);
    }

    pub fn failed(&mut self, group: usize, arrived: Instant, now: Instant) {
        let tally = self.tally(group, arrived);
        tally.failed += 1;
        tally.latency.record(now - arrived, 1);
        self.timeline[arrived].failed += 1;
        if self.frame.counts(arrived) {
            self.failures = Some(Stretch { from: now, to: now }.joined(self.failures));
        }
    }

    pub fn left_pending(&mut self, group: usize, arrived: Instant, now: Instant) {
        let tally = self.tally(group, arrived);
        tally.pending += 1;
        tally.latency.record(now - arrived, 1);
    }

    /// Adds hits that were counted in bulk to the timeline's row at `time`.
    pub fn hits_in_row(&mut self, time: Instant, hits: u64) {
        let row = &mut self.timeline[time];
        row.requests += hits;
        row.hits += hits;
    }

    #[inline]
    pub fn query_started(&mut self, group: usize, now: Instant, duplicate: bool) {
        let tally = self.tally(group, now);
        tally.db_queries += 1;
        tally.db_duplicates += u64::from(duplicate);
        tally.db_rate.add(now, 1);
        self.timeline[now].db_queries += 1;
        if self.frame.counts(now) {
            self.db_rate.add(now, 1);
        }
    }

    #[inline]
    pub fn pool_changed(&mut self, now: Instant, level: PoolLevel, keys_loading: usize) {
        self.pool
            .change(now, level, keys_loading, &mut self.timeline);
    }

    pub fn finish(mut self, mut ending: Ending) -> Run {
        let ended = ending.at;
        let measured = self.frame.measured(Instant::START, ended);
        let summaries: Vec<_> =
            (self.groups.iter().map(|tally| tally.summarise(measured))).collect();
        let mut total = Tally {
            db_rate: self.db_rate,
            ..Tally::default()
        };
        self.groups.iter().for_each(|tally| total.absorb(tally));
        let mut whole = match &summaries[..] {
            [only] => only.clone(),
            _ => total.summarise(measured),
        };
        let metrics = &mut whole.metrics;

        let of_layers = |figure: fn(&CacheMeter) -> u64| {
            (ending.layers.each_ref()).map(|meter| meter.as_ref().map_or(0, figure))
        };
        let mut evidence = Evidence {
            timeouts: total.timeouts,
            abandoned_loads: total.abandoned_loads,
            lock_takeovers: total.lock_takeovers,
            fills: of_layers(|meter| meter.fills),
            fresh_evictions: of_layers(|meter| meter.fresh_evictions),
            ..Evidence::default()
        };
        let close_up = self
            .pool
            .finish(ended, &mut self.timeline, metrics, &mut evidence);
        if let Some(failures) = self.failures {
            evidence.trouble = Some(failures.joined(evidence.trouble));
        }
        metrics[Metric::RecoveryS] = recovery(evidence.trouble, ended);

        if let [.., Some(cache)] = &mut ending.layers {
            cache.note_entries(ended);
            metrics[Metric::PeakExpiriesPerS] = Some(cache.expiry_rate.peak as f64);
            metrics[Metric::PeakEntries] = Some(cache.peak_entries as f64);
            metrics[Metric::Evictions] = Some(cache.evictions as f64);
            metrics[Metric::PeakCacheCpu] = Some(ending.peak_cache_cpu);
            evidence.peak_expiries_at = cache.expiry_rate.peak_at;
            for (start, _, row) in self.timeline.across(Instant::START, ended) {
                row.expiries = cache.expiries[start];
            }
        }

        let detail = self.frame.interval.map(|interval| Detail {
            interval,
            timeline: (self
                .timeline
                .across(Instant::START, ended)
                .map(|(.., row)| *row))
            .collect(),
            close_up,
            latency: whole.latency,
            age: whole.age,
            age_by_group: summaries.iter().map(|group| group.age.clone()).collect(),
        });
        let groups = (summaries.into_iter().zip(&self.groups).zip(ending.paces))
            .map(|((summary, tally), pace)| GroupRun {
                metrics: summary.metrics,
                pace,
                answered_by: tally.answered_by,
            })
            .collect();
        Run {
            status: ending.status,
            ended,
            metrics: whole.metrics,
            groups,
            evidence,
            detail: detail.map(Box::new),
        }
    }
}

fn recovery(trouble: Option<Stretch>, ended: Instant) -> Option<f64> {
    match trouble {
        None => Some(0.0),
        Some(Stretch { to, .. }) if to >= ended - Span::SECOND => None,
        Some(Stretch { from, to }) => Some((to - from).seconds()),
    }
}
