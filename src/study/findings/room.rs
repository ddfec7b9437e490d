//! The larger pool that a strain calls for.

use super::steady::{rate_at, with_headroom};
use super::strain::Strain;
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
        let all_missing = rate_at(self.scenario, self.peak_at) * self.query_time();
        let loads = match self.phase.db.queue {
            Some(_) => all_missing,
            None => all_missing.min(self.demand),
        };
        self.room_for(with_headroom(
            loads,
            self.phase.db.pools(&self.scenario.app),
        ))
    }
}
