//! The larger pool, or the longer time, that a strain calls for.

use super::strain::{DEVIATIONS, Strain, with_headroom};
use crate::scenario::Override;
use crate::study::remedy;

impl Strain<'_> {
    /// The settings that let `loads` run at once, and more than could before.
    pub fn room_for(&self, loads: f64) -> Vec<Override> {
        let loads = loads.max(self.limit + 1.0);
        let mut settings = remedy::pool(self.scenario, loads);
        let cores = self.scenario.initial.db.cores;
        if cores.is_some_and(|cores| f64::from(cores) < loads) {
            settings.extend(Override::proposed(
                "db.cores",
                remedy::round::count_up(loads),
            ));
        }
        settings
    }

    /// The same for the peak, which with no queue is at most the requests of one query time.
    pub fn room_for_peak(&self) -> Vec<Override> {
        let all_missing = self.reads_at(self.spell.peak_at) * self.query_time();
        let loads = match self.phase.pools.iter().find_map(|it| it.queue) {
            Some(_) => all_missing,
            None => all_missing.min(self.demand),
        };
        self.room_for(with_headroom(loads, self.pools()))
    }

    /// Whether `share` of the requests, all missing, would take the spare connections.
    pub fn room_is_short_for(&self, share: f64) -> bool {
        share * self.reads_at(self.onset) * self.query_time()
            > self.spare() / f64::from(self.pools())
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
