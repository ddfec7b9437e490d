//! The room, or the time, that a strain calls for, and the ways to get by without.

use super::strain::{DEVIATIONS, Strain, with_headroom};
use crate::study::remedy::{self, Ladder};

impl Strain<'_> {
    /// The remedies that let about `loads` run at once.
    pub fn room_for(&self, loads: f64) -> Vec<Option<Ladder>> {
        let (scenario, times) = (self.scenario, loads / self.limit);
        match self.spell.is_strain {
            true if self.is_bound_by_cores() => vec![remedy::more_cores(scenario, times)],
            true => vec![
                remedy::larger_pool(scenario, self.pool, times),
                remedy::more_cores(scenario, times),
            ],
            false => vec![remedy::more_workers(scenario)],
        }
    }

    /// The same for the peak, which with no queue is at most the reads of one query time.
    pub fn room_for_peak(&self) -> Vec<Option<Ladder>> {
        let all_missing = self.reads_at(self.spell.peak_at) * self.query_time();
        let loads = match self.phase.pools.iter().find_map(|it| it.queue) {
            Some(_) => all_missing,
            None => all_missing.min(self.demand),
        };
        self.room_for(with_headroom(loads, self.pools()))
    }

    /// What makes fewer queries of the same misses.
    pub fn fewer_queries(&self) -> Vec<Option<Ladder>> {
        let coalesce =
            remedy::coalesce(self.scenario, self.run).filter(|_| self.is_fed_by_duplicates());
        vec![coalesce, remedy::batching(self.scenario)]
    }

    /// What keeps most users served through an overload that cannot be avoided.
    pub fn shedding(&self) -> Vec<Option<Ladder>> {
        let scenario = self.scenario;
        let breaker = remedy::breaker(scenario).filter(|_| self.spell.backlog.0 > 0);
        vec![
            remedy::smaller_pool(scenario),
            remedy::shorter_queue(scenario),
            remedy::shorter_wait(scenario),
            breaker,
        ]
    }

    /// All three, for a surge that nothing else prevents.
    pub fn endurance(&self) -> Vec<Option<Ladder>> {
        match self.is_bound_by_cores() {
            true => [self.fewer_queries(), self.shedding(), self.room_for_peak()].concat(),
            false => [self.fewer_queries(), self.room_for_peak(), self.shedding()].concat(),
        }
    }

    /// The connection-seconds that it takes to load every key of one group, or of all, once.
    pub fn work(&self, only: Option<usize>) -> f64 {
        let groups = self.phase.groups.iter().enumerate();
        let groups = groups.filter(|(index, _)| only.is_none_or(|only| only == *index));
        (groups.map(|(_, it)| f64::from(it.traffic.keys) * it.query_time.mean_seconds())).sum()
    }

    /// The seconds that `work` must be spread over, for it and its chance peaks to fit.
    pub fn time_for(&self, work: f64) -> f64 {
        // The inverse of `with_headroom`.
        let pools = f64::from(self.pools());
        let half = DEVIATIONS * pools.sqrt() / 2.0;
        let mean = ((half * half + self.limit - pools).sqrt() - half)
            .max(0.0)
            .powi(2);
        work / (mean - self.steady.connections).max(self.spare() / 5.0)
    }
}
