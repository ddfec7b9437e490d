//! What a strain's loads had in common, and what was pressing on the database meanwhile.

use itertools::Itertools;

use super::pressure;
use super::strain::Strain;
use crate::fact::Cause;
use crate::scenario::SetInForce;

/// A cause is blamed if its loads were this share of the work.
const LEAST_SHARE: f64 = 0.25;

impl<'a> Strain<'a> {
    /// The causes to blame, the heaviest first, each with the group that had most of it; and then any
    /// other group that is heavy by itself.
    pub fn culprits(&self) -> Vec<(Cause, usize)> {
        let mut parts: Vec<(Cause, usize, f64)> = Vec::new();
        for group in self.groups() {
            let loads = &self.spell.activity[group].loads;
            let query_time = self.phase.groups[group].query_time.mean_seconds().max(1e-9);
            let causes = loads.0.iter().map(|&((cause, _), _)| cause).unique();
            parts.extend(
                causes.map(|cause| (cause, group, loads.sum(|(it, _)| it == cause) * query_time)),
            );
        }
        parts.retain(|it| it.2 > 0.0);
        parts.sort_by(|one, other| other.2.total_cmp(&one.2));
        let work = |cause: Cause| {
            parts
                .iter()
                .filter(|it| it.0 == cause)
                .map(|it| it.2)
                .sum::<f64>()
        };
        let least = LEAST_SHARE * parts.iter().map(|it| it.2).sum::<f64>();
        let mut causes = Vec::from_iter(
            parts
                .iter()
                .unique_by(|it| it.0)
                .map(|it| (it.0, it.1, work(it.0))),
        );
        causes.sort_by(|one, other| other.2.total_cmp(&one.2));
        let heavy = causes.iter().chain(&parts).filter(|it| it.2 >= least);
        causes
            .first()
            .into_iter()
            .chain(heavy)
            .map(|it| (it.0, it.1))
            .unique()
            .collect()
    }

    pub fn culprit(&self, wanted: impl Fn(Cause) -> bool) -> Option<(Cause, usize)> {
        self.culprits()
            .into_iter()
            .find(|&(cause, _)| wanted(cause))
    }

    pub fn rise_in_traffic(&self) -> Option<(f64, f64)> {
        pressure::rise_in_traffic(self.scenario, self.onset, self.spell.peak_at)
    }

    /// The `set` event that pressed hardest on the database, and what it did.
    pub fn pressure(&self) -> Option<(&'a SetInForce, &'static str)> {
        let (cause, group) = *self.culprits().first()?;
        let aspects = pressure::on_database(cause.reason);
        pressure::heaviest(
            self.scenario,
            &[group],
            self.onset,
            self.spell.peak_at,
            &aspects,
        )
    }
}
