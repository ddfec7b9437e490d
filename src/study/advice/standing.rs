//! How well a variant did, as remedies are ranked.

use std::cmp::Ordering;

use super::Need;
use crate::metrics::{Metric, Status};
use crate::scenario::Relation;
use crate::study::short::open_spell;
use crate::study::{Outcome, Variant};

/// Counts are means over the runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    failed_checks: usize,
    /// How far the checks that `base` fails are from passing, where it stands at 1 for each.
    shortfall: f64,
    status: Status,
    failed: f64,
    peak_demand: f64,
    peak_queue: f64,
    is_strained: bool,
    runs: usize,
}

impl Standing {
    pub fn of(variant: &Variant, base: &Variant) -> Self {
        let outcome = &variant.outcome;
        let mean = |metric| outcome.stats(metric).map_or(0.0, |stats| stats.mean);
        let mut runs = variant.runs.iter();
        Self {
            failed_checks: outcome.checks.iter().filter(|it| !it.passed()).count(),
            shortfall: shortfall(outcome, &base.outcome),
            status: match outcome.status() {
                Status::Short if is_as_stuck(variant, base) => base.outcome.status(),
                status => status,
            },
            failed: mean(Metric::Failed),
            peak_demand: mean(Metric::PeakDemand),
            peak_queue: mean(Metric::PeakQueue),
            runs: variant.runs.len(),
            is_strained: runs.any(|run| run.worst_strain().is_some()),
        }
    }

    pub fn meets(&self, need: Need) -> bool {
        let is_calm = self.status == Status::Ok && !self.shows_trouble();
        self.failed_checks == 0 && (need == Need::PassChecks || is_calm)
    }

    pub fn shows_trouble(&self) -> bool {
        self.failed > 0.0 || self.is_strained
    }

    /// Whether no load waited, with the peak within three standard deviations of the pool.
    pub fn only_just_fits(&self, connections: f64) -> bool {
        self.peak_queue == 0.0 && self.peak_demand + 3.0 * self.peak_demand.sqrt() > connections
    }

    /// The better one is less.
    pub fn rank(&self, other: &Self) -> Ordering {
        self.compare(other, |one, other| one.total_cmp(&other))
    }

    /// Whether it relieves what is wrong with `base`. A lower peak is no relief to a pool that copes.
    pub fn against(&self, base: &Self) -> Ordering {
        let mut judged = *self;
        if !self.is_strained && !base.is_strained {
            (judged.peak_demand, judged.peak_queue) = (base.peak_demand, base.peak_queue);
        }
        let gain = base.shortfall - self.shortfall;
        let checks = match gain.abs() > 0.1 {
            true => self.shortfall.total_cmp(&base.shortfall),
            false => Ordering::Equal,
        };
        judged.rank_beyond_chance(base).then(checks)
    }

    /// As [`Self::rank`], but figures that chance could have parted count as equal: those within a
    /// tenth, or within two standard errors of a Poisson count.
    pub fn rank_beyond_chance(&self, other: &Self) -> Ordering {
        let runs = self.runs.min(other.runs) as f64;
        self.compare(other, |one, other| {
            let larger = one.max(other);
            match (one - other).abs() > (0.1 * larger).max(2.0 * (larger / runs).sqrt()) {
                true => one.total_cmp(&other),
                false => Ordering::Equal,
            }
        })
    }

    fn compare(&self, other: &Self, figures: impl Fn(f64, f64) -> Ordering) -> Ordering {
        let verdict = |it: &Self| (it.failed_checks, it.status);
        (verdict(self).cmp(&verdict(other)))
            .then(figures(self.failed, other.failed))
            .then(figures(self.peak_demand, other.peak_demand))
            .then(figures(self.peak_queue, other.peak_queue))
    }
}

/// Whether both are in trouble from about the same time to the end, and so can be compared.
pub(super) fn is_as_stuck(variant: &Variant, base: &Variant) -> bool {
    let spell = |it: &Variant| open_spell(it.worst_run().1).map(|it| it.stretch);
    (spell(variant).zip(spell(base)))
        .is_some_and(|(it, base)| it.length() >= base.length().scaled(0.9))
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
