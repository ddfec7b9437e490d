//! How well a variant did, as remedies are ranked.

use std::cmp::Ordering;

use super::Need;
use crate::metrics::{Metric, Status};
use crate::scenario::Relation;
use crate::study::harm::{beyond_chance, harm, is_as_stuck, makes_users_wait};
use crate::study::{Outcome, Variant};

/// Counts are means over the runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    failed_checks: usize,
    /// How far the checks that `base` fails are from passing, where it stands at 1 for each.
    shortfall: f64,
    status: Status,
    /// Whether it is clearly worse for them than `base`, whatever the checks say.
    pub harms_users: bool,
    harm: f64,
    failed: f64,
    peak_demand: f64,
    peak_queue: f64,
    is_strained: bool,
    is_aimed_at: bool,
    runs: usize,
}

impl Standing {
    pub fn of(variant: &Variant, base: &Variant) -> Self {
        let outcome = &variant.outcome;
        let mean = |metric| outcome.stats(metric).map_or(0.0, |stats| stats.mean);
        let mut runs = variant.runs.iter();
        let is_only_slow = base.runs.iter().all(|it| it.evidence.spells.is_empty());
        Self {
            failed_checks: outcome.checks.iter().filter(|it| !it.passed()).count(),
            shortfall: shortfall(outcome, &base.outcome),
            status: match outcome.status() {
                Status::Short if is_as_stuck(variant, base) => base.outcome.status(),
                status => status,
            },
            harms_users: beyond_chance(harm(variant), harm(base), variant.runs.len()).is_gt()
                || makes_users_wait(variant, base),
            harm: harm(variant),
            failed: mean(Metric::Failed),
            peak_demand: mean(Metric::PeakDemand),
            peak_queue: mean(Metric::PeakQueue),
            is_aimed_at: false,
            runs: variant.runs.len(),
            is_strained: runs.any(|run| {
                !run.evidence.spells.is_empty() || is_only_slow && run.slowed_group().is_some()
            }),
        }
    }

    /// The same remedy with the fault at another time counts if it was harder on users or the pool.
    pub fn or_if_worse(self, retimed: Self, has_only_faults: bool) -> Self {
        // It had one run, with the fault aimed at it, which is no ground to call it worse than `base`.
        let retimed = Self {
            harms_users: self.harms_users,
            status: self.status,
            is_aimed_at: true,
            ..retimed
        };
        let is_worse = retimed.rank_beyond_chance(&self).is_gt()
            || retimed.shows_trouble() && !self.shows_trouble();
        let is_aimed_at = self.is_aimed_at || has_only_faults;
        if is_worse {
            retimed
        } else {
            Self {
                is_aimed_at,
                ..self
            }
        }
    }

    /// As if so many runs had all been alike, which leaves less to chance.
    pub fn repeated(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    pub fn meets(&self, need: Need) -> bool {
        let is_calm = self.status == Status::Ok && !self.shows_trouble();
        self.failed_checks == 0 && (need == Need::PassChecks || is_calm)
    }

    pub fn shows_trouble(&self) -> bool {
        self.failed > 0.0 || self.is_strained
    }

    /// The better one is less.
    pub fn rank(&self, other: &Self) -> Ordering {
        self.compare(other, |one, other| one.total_cmp(&other))
    }

    /// Whether it relieves what is wrong with `base`. A lower peak is no relief to a pool that copes, nor to
    /// users who fail as before.
    pub fn against(&self, base: &Self) -> Ordering {
        let mut judged = *self;
        // Loads that have left the queue for a larger pool may only wait there instead.
        judged.peak_queue = base.peak_queue;
        if !self.is_strained && !base.is_strained || base.failed >= 10.0 {
            judged.peak_demand = base.peak_demand;
        }
        let gain = base.shortfall - self.shortfall;
        let checks = match gain.abs() > 0.1 {
            true => self.shortfall.total_cmp(&base.shortfall),
            false => Ordering::Equal,
        };
        match judged.rank_beyond_chance(base).then(checks) {
            // Only one fault can be aimed at a time, so any harm that it still does is no relief.
            _ if self.is_aimed_at && self.failed > 0.0 && self.harm > base.harm / 10.0 => {
                Ordering::Equal
            }
            order => order,
        }
    }

    /// As [`Self::rank`], but figures that chance could have parted count as equal.
    pub fn rank_beyond_chance(&self, other: &Self) -> Ordering {
        let runs = self.runs.min(other.runs);
        self.compare(other, |one, other| beyond_chance(one, other, runs))
    }

    fn compare(&self, other: &Self, figures: impl Fn(f64, f64) -> Ordering) -> Ordering {
        let verdict = |it: &Self| (it.harms_users, it.failed_checks, it.status);
        (verdict(self).cmp(&verdict(other)))
            .then(figures(self.harm.round(), other.harm.round()))
            .then(figures(self.peak_demand, other.peak_demand))
            .then(figures(self.peak_queue, other.peak_queue))
    }
}

fn shortfall(outcome: &Outcome, base: &Outcome) -> f64 {
    let checks = outcome.checks.iter().zip(&base.checks);
    let failed = checks.filter(|(check, before)| !check.passed() && !before.passed());
    let shares = failed.map(|(check, _)| {
        let [gap, gap_before] = [outcome, base].map(|it| {
            let stats = it.group_stats(check.group.as_deref(), check.metric)?;
            Some(match check.relation {
                Relation::Below | Relation::AtMost => stats.max - check.bound,
                Relation::Above | Relation::AtLeast => check.bound - stats.min,
            })
        });
        let gaps = gap.zip(gap_before.filter(|&it| it > 0.0));
        gaps.map_or(1.0, |(gap, before)| gap / before)
    });
    shares.sum()
}
