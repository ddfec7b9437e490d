//! What is left of one finding's trouble in a run with a remedy.

use std::cmp::Ordering;

use crate::metrics::{Metric, Spell, Status};
use crate::study::harm::{
    beyond_chance, is_all_but_gone, is_as_stuck, makes_users_wait, only_just_fits,
};
use crate::study::{Finding, Variant};

#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    /// Whether the finding is gone, with nothing in its place.
    pub is_gone: bool,
    remains: bool,
    /// It harms users, or the run proves nothing.
    pub is_unfit: bool,
    harm: f64,
    failed: f64,
    /// Of the spells that are left: their heights times their lengths.
    trouble: f64,
    /// No load waited, but chance could have made one.
    pub only_just_fits: bool,
}

impl Score {
    pub fn of(finding: &Finding, base: &Variant, tried: &Variant) -> Self {
        let [(_, before), (_, after)] = [base, tried].map(Variant::worst_run);
        // The spells of the other findings may stay, unless the remedy makes them much worse.
        let is_apart = |other: &&Finding| {
            !other.spells.iter().any(|it| finding.explains(it.index)) && !other.is_like(finding)
        };
        let others = Vec::from_iter(base.findings.iter().filter(is_apart));
        let is_another = |index: usize, spell: &Spell| {
            let mut likes = others.iter().filter(|other| {
                tried
                    .findings
                    .iter()
                    .any(|it| it.explains(index) && it.is_like(other))
            });
            likes.any(|it| {
                it.spells
                    .iter()
                    .any(|it| spell.height() <= 2 * before.evidence.spells[it.index].height() + 10)
            })
        };
        let left = after
            .evidence
            .spells
            .iter()
            .enumerate()
            .filter(|&(index, spell)| !is_another(index, spell));
        let trouble: f64 = left
            .map(|(_, it)| f64::from(it.height().max(1)) * it.stretch.length().seconds().max(1.0))
            .sum();
        let remains = tried
            .findings
            .iter()
            .any(|it| it.is_like(finding) || !finding.is_cause && it.kind == finding.kind);
        let is_hidden = after.status > before.status
            && !(after.status == Status::Short && is_as_stuck(tried, base));
        // Keeping a staleness budget is meant to cost loads.
        let may_cost = matches!(finding.kind, "age_renewed" | "budget_exceeded");
        let demand = after.figure(Metric::PeakDemand);
        let is_gone = !remains && (!finding.is_cause || trouble == 0.0);
        let fails_more = after.figure(Metric::Failed) > before.figure(Metric::Failed)
            && beyond_chance(after.harm(), before.harm(), 1).is_ge();
        Self {
            is_gone,
            remains,
            is_unfit: !may_cost
                && (is_hidden
                    || fails_more && !is_gone
                    || beyond_chance(after.harm(), before.harm(), 1).is_gt()
                    || makes_users_wait(tried, base)),
            harm: after.harm(),
            failed: after.figure(Metric::Failed),
            trouble,
            only_just_fits: finding.is_cause
                && !after.shows_trouble()
                && only_just_fits(demand, tried.scenario.initial.connections() as f64),
        }
    }

    pub fn is_enough(self) -> bool {
        self.is_gone && !self.is_unfit
    }

    /// Whether it is enough, or spares next to all the users who were harmed in `base`.
    pub fn is_good(self, base: Self) -> bool {
        !self.is_unfit
            && (self.is_gone
                || is_all_but_gone(self.failed, base.failed)
                || is_all_but_gone(self.harm, base.harm))
    }

    /// The better one is less, and those that chance could have parted are equal.
    pub fn against(self, other: Self) -> Ordering {
        (self.is_unfit.cmp(&other.is_unfit))
            .then(beyond_chance(self.harm, other.harm, 1))
            .then(other.is_gone.cmp(&self.is_gone))
            .then(beyond_chance(self.trouble, other.trouble, 1))
            .then(self.remains.cmp(&other.remains))
    }
}
