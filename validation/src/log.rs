//! What happened in one real run, and the metrics that follow from it.

use std::time::{Duration, Instant};

use stampede_sim::Metric;

#[derive(Default)]
pub struct Log {
    pub hits: usize,
    pub stale_hits: usize,
    pub coalesced: usize,
    pub retries: usize,
    pub failed: usize,
    pub queries: usize,
    pub cache_errors: usize,
    pub workers: WorkerLevels,
    /// When each was due, and when it ended.
    requests: Vec<(Instant, Option<Instant>)>,
    pool: Vec<PoolLevel>,
    conditions: Conditions,
}

#[derive(Default)]
pub struct WorkerLevels {
    /// Attempts that have a worker or wait for one.
    attempts: usize,
    busy: usize,
    peak_busy: usize,
    peak_backlog: usize,
}

impl WorkerLevels {
    /// An attempt for which an idle worker has only to wake is not in the backlog.
    pub fn submitted(&mut self, workers: usize) {
        self.attempts += 1;
        self.peak_backlog = self.peak_backlog.max(self.attempts.saturating_sub(workers));
    }

    pub fn began(&mut self) {
        self.busy += 1;
        self.peak_busy = self.peak_busy.max(self.busy);
    }

    pub fn finished(&mut self) {
        self.attempts -= 1;
        self.busy -= 1;
    }
}

struct PoolLevel {
    from: Instant,
    busy: usize,
    waiting: usize,
}

/// How closely the machine kept to the scenario.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    /// The longest that an arrival waited for the player to take it up.
    pub worst_lag: Duration,
    /// Over all the queries that ended: the time that `db.latency` gave them, and what they took.
    pub query_time_planned: Duration,
    pub query_time_taken: Duration,
    pub longest_query: Duration,
}

pub struct Measured {
    /// The same metrics in the same order in every run.
    pub metrics: Vec<(Metric, f64)>,
    pub conditions: Conditions,
}

impl Log {
    /// Returns the request's number.
    pub fn arrived(&mut self, due: Instant, now: Instant) -> usize {
        self.conditions.worst_lag = self.conditions.worst_lag.max(now - due);
        self.requests.push((due, None));
        self.requests.len() - 1
    }

    pub fn ended(&mut self, request: usize, now: Instant) {
        self.requests[request].1 = Some(now);
    }

    pub fn query_ended(&mut self, planned: Duration, taken: Duration) {
        self.conditions.query_time_planned += planned;
        self.conditions.query_time_taken += taken;
        self.conditions.longest_query = self.conditions.longest_query.max(taken);
    }

    pub fn pool_changed(&mut self, from: Instant, busy: usize, waiting: usize) {
        self.pool.push(PoolLevel {
            from,
            busy,
            waiting,
        });
    }

    pub fn measure(&self, start: Instant, end: Instant, has_workers: bool) -> Measured {
        let peak = |of: fn(&PoolLevel) -> usize| self.pool.iter().map(of).max().unwrap_or(0);
        let counts = [
            (Metric::Requests, self.requests.len()),
            (Metric::Hits, self.hits),
            (Metric::StaleHits, self.stale_hits),
            (Metric::Coalesced, self.coalesced),
            (Metric::Retries, self.retries),
            (Metric::Failed, self.failed),
            (Metric::DbQueries, self.queries),
            (Metric::PeakQueue, peak(|level| level.waiting)),
            (Metric::PeakConnections, peak(|level| level.busy)),
        ];
        let of_workers = [
            (Metric::CacheErrors, self.cache_errors),
            (Metric::PeakWorkers, self.workers.peak_busy),
            (Metric::PeakBacklog, self.workers.peak_backlog),
        ];
        let counts = counts
            .into_iter()
            .chain(of_workers.into_iter().filter(|_| has_workers));
        let connections = self.integral(end, |level| level.busy) / (end - start).as_secs_f64();
        let saturated = self.integral(end, |level| level.waiting.min(1));
        let mut metrics = Vec::from_iter(counts.map(|(metric, count)| (metric, count as f64)));
        metrics.extend([
            (Metric::MeanConnections, connections),
            (Metric::SaturatedS, saturated),
        ]);
        metrics.extend(self.latencies(end));
        Measured {
            metrics,
            conditions: self.conditions,
        }
    }

    /// The sum of `height` times seconds.
    fn integral(&self, end: Instant, height: fn(&PoolLevel) -> usize) -> f64 {
        let ends = self.pool.iter().skip(1).map(|next| next.from).chain([end]);
        (self.pool.iter().zip(ends))
            .map(|(level, to)| height(level) as f64 * (to - level.from).as_secs_f64())
            .fold(0.0, |sum, area| sum + area)
    }

    /// A pending request counts with its wait so far.
    fn latencies(&self, end: Instant) -> [(Metric, f64); 3] {
        let mut waits: Vec<_> = (self.requests.iter())
            .map(|&(due, ended)| (ended.unwrap_or(end) - due).as_secs_f64() * 1e3)
            .collect();
        waits.sort_by(f64::total_cmp);
        let percentile = |percent: usize| {
            let rank = (waits.len() * percent).div_ceil(100);
            waits[..rank].last().copied().unwrap_or(0.0)
        };
        [
            (Metric::LatencyP50Ms, percentile(50)),
            (Metric::LatencyP99Ms, percentile(99)),
            (Metric::LatencyMaxMs, percentile(100)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_worked_out_on_paper() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut log = Log::default();
        for (from, busy, waiting) in [(1, 1, 0), (2, 2, 3), (5, 0, 0), (9, 2, 1)] {
            log.pool_changed(at(from), busy, waiting);
        }
        for (due, ended) in [(1, 2), (2, 5)] {
            let request = log.arrived(at(due), at(due));
            log.ended(request, at(ended));
        }
        log.arrived(at(4), at(6));
        (0..5).for_each(|_| log.workers.submitted(2));
        (0..2).for_each(|_| log.workers.began());
        log.workers.finished();
        log.workers.began();
        log.workers.submitted(2);

        let measured = log.measure(start, at(10), true);
        for expected in [
            (Metric::Requests, 3.0),
            (Metric::PeakQueue, 3.0),
            (Metric::PeakWorkers, 2.0),
            (Metric::PeakBacklog, 3.0),
            (Metric::PeakConnections, 2.0),
            (Metric::MeanConnections, (1.0 + 2.0 * 3.0 + 2.0) / 10.0),
            (Metric::SaturatedS, 3.0 + 1.0),
            (Metric::LatencyP50Ms, 3_000.0),
            (Metric::LatencyMaxMs, 6_000.0),
        ] {
            assert!(measured.metrics.contains(&expected), "{expected:?}");
        }
        assert_eq!(measured.conditions.worst_lag, Duration::from_secs(2));
    }
}
