//! A scenario beside what it was before a change, on the same seeds, and the checks that compare the two.

use super::{Candidate, CommandLine, Comparison, Runner, Stats, Trial, Variant};
use crate::metrics::Status;
use crate::scenario::{RelativeCheck, Scenario, SettingChange};
use crate::sim::RunError;
use crate::time::Span;

/// A change that makes no difference fails a check at most this often, at each look.
const FALSE_ALARMS: f64 = 0.001;
/// While a bound is missed within chance, it is looked at again with so many runs. A few runs of a metric that
/// varies widely would let anything through.
const FURTHER_LOOKS: [u32; 2] = [12, 36];

/// A variant that is yet to run, and the same before the change, unless it is new.
pub(crate) struct Revision {
    pub before: Option<Candidate>,
    pub after: Candidate,
    settings: Vec<SettingChange>,
    checks: Vec<RelativeCheck>,
}

impl Revision {
    pub fn new(mut before: Option<Candidate>, mut after: Candidate) -> Self {
        let mut settings = Vec::new();
        if let Some(old) = before.as_mut().map(|it| &mut it.scenario) {
            settings = after.scenario.changes_from(old);
            // What was asked of the old scenario is no part of this gate.
            old.checks.clear();
            old.relative_checks.clear();
        }
        let checks = std::mem::take(&mut after.scenario.relative_checks);
        Self {
            before,
            after,
            settings,
            checks,
        }
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty() || !self.after.scenario.checks.is_empty()
    }
}

#[derive(Debug)]
pub(crate) struct Review {
    /// The variants after the change, and then those before it.
    pub comparison: Comparison,
    /// One for each of the first.
    pub changes: Vec<Change>,
}

#[derive(Debug)]
pub(crate) struct Change {
    /// Its baseline's position among the variants.
    before: Option<usize>,
    pub settings: Vec<SettingChange>,
    pub checks: Vec<RelativeOutcome>,
}

#[derive(Debug)]
pub(crate) struct RelativeOutcome {
    pub check: RelativeCheck,
    pub group: Option<String>,
    /// The means before and after, where they could be compared.
    pub means: Option<(f64, f64)>,
    /// How many runs each is of.
    pub runs: usize,
    pub ruling: Ruling,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ruling {
    Held,
    /// The mean is past the bound, by no more than chance could explain.
    WithinChance,
    Exceeded,
    /// A run after the change proves nothing, for this reason, and so the check fails.
    Unproven(String),
    /// There is nothing to compare with, for this reason.
    Skipped(&'static str),
}

impl RelativeOutcome {
    pub fn passed(&self) -> bool {
        !matches!(self.ruling, Ruling::Exceeded | Ruling::Unproven(_))
    }
}

impl Review {
    /// Each variant before and after, with what changed.
    pub fn each(&self) -> impl Iterator<Item = (Option<&Variant>, &Variant, &Change)> + Clone {
        let variants = &self.comparison.variants;
        let pairs = variants.iter().zip(&self.changes);
        pairs.map(|(after, change)| (change.before.map(|it| &variants[it]), after, change))
    }

    /// The variants after the change.
    pub fn revised(&self) -> &[Variant] {
        &self.comparison.variants[..self.changes.len()]
    }
}

impl Runner<'_> {
    pub fn review(
        &self,
        title: String,
        command: CommandLine,
        revisions: Vec<Revision>,
    ) -> Result<Review, RunError> {
        let count = revisions.len();
        let (mut afters, mut befores, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        for revision in revisions {
            let position = revision.before.is_some().then_some(count + befores.len());
            rest.push((position, revision.settings, revision.checks));
            befores.extend(revision.before);
            afters.push(revision.after);
        }
        afters.extend(befores);
        let mut comparison = self.compare(title, command, afters)?;
        self.try_remedies(&mut comparison.variants[..count])?;
        let variants = &comparison.variants;
        let changes = rest
            .into_iter()
            .zip(variants)
            .map(|((before, settings, checks), after)| {
                let old = before.map(|it| &variants[it]);
                Ok(Change {
                    before,
                    settings,
                    checks: self.judge_all(&checks, old, after)?,
                })
            });
        Ok(Review {
            changes: changes.collect::<Result<_, RunError>>()?,
            comparison,
        })
    }

    fn judge_all(
        &self,
        checks: &[RelativeCheck],
        before: Option<&Variant>,
        after: &Variant,
    ) -> Result<Vec<RelativeOutcome>, RunError> {
        let side = |it: &Variant| Side {
            scenario: it.scenario.clone(),
            trials: it.outcome.trials.clone(),
        };
        let (mut old, mut new) = (before.map(side), side(after));
        let mut outcomes = Vec::from_iter(checks.iter().map(|it| judge(it, old.as_ref(), &new)));
        let is_open = |it: &RelativeOutcome| it.ruling == Ruling::WithinChance;
        for runs in FURTHER_LOOKS {
            let numbers = Vec::from_iter(new.trials.len() as u32 + 1..=runs);
            if numbers.is_empty() || !outcomes.iter().any(is_open) {
                continue;
            }
            for side in old.iter_mut().chain([&mut new]) {
                (self.progress).expect_more(numbers.len() as f64 * self.seconds(&side.scenario));
                side.trials.extend(self.trials(&side.scenario, &numbers)?);
            }
            for outcome in outcomes.iter_mut().filter(|it| is_open(it)) {
                *outcome = judge(&outcome.check, old.as_ref(), &new);
            }
        }
        Ok(outcomes)
    }
}

/// The scenario before or after the change, with its runs so far.
struct Side {
    scenario: Scenario,
    trials: Vec<Trial>,
}

impl Side {
    fn status(&self) -> Status {
        (self.trials.iter()).fold(Status::Ok, |gravest, it| gravest.max(it.status))
    }

    fn measured(&self) -> Span {
        self.scenario.duration - self.scenario.warmup
    }
}

fn judge(check: &RelativeCheck, before: Option<&Side>, after: &Side) -> RelativeOutcome {
    let metric = check.check.metric;
    let group = (check.check.group).and_then(|it| after.scenario.groups()[it].name.clone());
    let values = |side: &Side| -> Option<Vec<f64>> {
        (side.trials.iter())
            .map(|it| it.value(group.as_deref(), metric))
            .collect()
    };
    let mut means = None;
    let ruling = match (before, before.and_then(values), values(after)) {
        (None, ..) => Ruling::Skipped("the baseline has no such variant"),
        _ if after.status() != Status::Ok => {
            Ruling::Unproven(format!("a run has the status {}", after.status().name()))
        }
        (.., None) => Ruling::Unproven("the metric is empty in a run".to_owned()),
        (Some(before), ..) if before.status() == Status::Overloaded => {
            Ruling::Skipped("the baseline was overloaded, and stopped early")
        }
        (_, None, _) => Ruling::Skipped("the baseline has no value for it"),
        (Some(before), ..) if metric.is_total() && before.measured() != after.measured() => {
            Ruling::Unproven("it is a total of runs of different lengths".to_owned())
        }
        (_, Some(old), Some(new)) => {
            let mean = |values: &[f64]| Stats::of(values.iter().copied()).map(|it| it.mean);
            means = mean(&old).zip(mean(&new));
            rule(check, &old, &new)
        }
    };
    RelativeOutcome {
        check: check.clone(),
        group,
        means,
        runs: after.trials.len(),
        ruling,
    }
}

/// A one-sided t-test on the differences between runs of the same seed.
fn rule(relative: &RelativeCheck, before: &[f64], after: &[f64]) -> Ruling {
    let relation = relative.check.relation;
    let excesses = (before.iter().zip(after)).map(|(&old, new)| new - relative.bound(old));
    let excess = Stats::of(excesses).expect("a scenario has at least one run");
    let chance = excess.margin(FALSE_ALARMS).unwrap_or(0.0);
    let allowed = if relation.is_upper() { chance } else { -chance };
    if relation.holds(excess.mean, 0.0) {
        Ruling::Held
    } else if relation.holds(excess.mean, allowed) {
        Ruling::WithinChance
    } else {
        Ruling::Exceeded
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::Metric;
    use crate::scenario::{Check, Relation};

    #[test]
    fn chance_is_judged_by_students_t_on_pairs() {
        // Differences of -2 to 2 around their mean have a standard error of 0.7071, and tables give
        // t = 7.173 for four degrees of freedom at 0.1%. So chance explains up to 5.07.
        let before = [100.0, 300.0, 200.0, 500.0, 400.0];
        let ruling = |relation, excess: f64| {
            let check = Check {
                group: None,
                metric: Metric::DbQueries,
                relation,
                bound: 7.0,
                text: String::new(),
            };
            let after =
                (before.iter().zip(-2..)).map(|(old, it)| 1.5 * old + 7.0 + excess + f64::from(it));
            rule(
                &RelativeCheck { check, factor: 1.5 },
                &before,
                &Vec::from_iter(after),
            )
        };
        let expected = [Ruling::Held, Ruling::WithinChance, Ruling::Exceeded];
        assert_eq!(
            [0.0, 5.0, 5.1].map(|it| ruling(Relation::AtMost, it)),
            expected
        );
        assert_eq!(
            [0.0, -5.0, -5.1].map(|it| ruling(Relation::AtLeast, it)),
            expected
        );
    }
}
