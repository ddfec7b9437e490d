//! The search for one finding's remedy, within a budget of work. Steps are tried on the worst run, and
//! the one that is chosen on as many others as the budget allows.

use std::collections::HashMap;

use itertools::Itertools;

use super::outcome::proof;
use super::score::Score;
use crate::metrics::Status;
use crate::scenario::Override;
use crate::sim::RunError;
use crate::study::remedy::{Ladder, spelt};
use crate::study::retiming::other_timings;
use crate::study::{Candidate, Finding, Proof, Runner, Variant};

const MOST_TRIALS: usize = 80;
const MOST_CONFIRMATIONS: usize = 4;
/// Confirmation is the lesser need, so it stops once the trials have taken this many steps, or half of
/// what the variant's own runs took.
const TO_CONFIRM: u64 = 2_000_000;
/// A trial is not begun if it should take longer than both of these.
const LONG_TRIAL_S: f64 = 10.0;
const MOST_TIMES_GIVEN: f64 = 10.0;

/// A step of one remedy, or of each of two.
#[derive(Clone)]
pub(super) struct Cure {
    pub parts: Vec<(Ladder, usize)>,
}

impl Cure {
    fn of(ladder: &Ladder, step: usize) -> Self {
        Self {
            parts: vec![(ladder.clone(), step)],
        }
    }

    pub fn settings(&self) -> Vec<Override> {
        let all = self
            .parts
            .iter()
            .flat_map(|(ladder, step)| ladder.steps[*step].clone());
        all.unique_by(|it| it.path().to_owned()).collect()
    }

    /// Whether both are of one remedy, for the same groups.
    pub fn is_step_of_same(&self, other: &Self) -> bool {
        match (&self.parts[..], &other.parts[..]) {
            ([(one, _)], [(other, _)]) => one.name == other.name && one.overlaps(other),
            _ => false,
        }
    }

    pub fn says(&self) -> String {
        self.parts.iter().map(|(ladder, _)| ladder.says).join(" ")
    }
}

pub(super) struct Search<'a> {
    runner: Runner<'a>,
    base: &'a Variant,
    /// What one run costs, the work that is left, and how much of that is kept for later findings.
    cost: u64,
    budget: u64,
    reserve: u64,
    /// The budget below which no step is confirmed any more.
    confirms_above: u64,
    /// By their settings: the runs made, the first being the worst run as it was given. None if
    /// one was too costly to finish.
    trials: HashMap<Vec<String>, Vec<Variant>>,
}

impl<'a> Search<'a> {
    pub fn new(runner: Runner<'a>, base: &'a Variant, budget: u64) -> Self {
        let cost = base.worst_run().1.evidence.steps;
        Self {
            runner,
            base,
            cost,
            budget,
            reserve: 0,
            confirms_above: budget
                .saturating_sub(TO_CONFIRM.max(cost * base.runs.len() as u64 / 2)),
            trials: HashMap::new(),
        }
    }

    fn can_afford_a_run(&self) -> bool {
        self.budget >= self.reserve + self.cost / 2 && self.trials.len() < MOST_TRIALS
    }

    /// `None` if it took far more than a run as given, and so was stopped to leave room for the other remedies.
    fn run(&mut self, candidate: Candidate, number: u32) -> Result<Option<Variant>, RunError> {
        let most = (self.budget.saturating_sub(self.reserve) / 3).max(3 * self.cost);
        let runner = Runner {
            most_steps: Some(most),
            ..self.runner
        };
        // Setting up takes no steps, and is the most of it where a remedy ends the approximation of a large fleet.
        let [given, seconds] =
            [&self.base.scenario, &candidate.scenario].map(|it| runner.seconds(it));
        if seconds > LONG_TRIAL_S.max(given * MOST_TIMES_GIVEN) {
            return Ok(None);
        }
        runner.progress.expect_more(seconds);
        let variant = runner.try_candidate(candidate, number)?;
        let (run, steps) = (&variant.runs[0], variant.runs[0].evidence.steps);
        self.budget = self.budget.saturating_sub(steps);
        Ok((steps <= most || run.status != Status::Overloaded).then_some(variant))
    }

    fn candidate(&self, settings: &[Override]) -> Option<Candidate> {
        let Variant {
            label,
            replay,
            scenario,
            ..
        } = self.base;
        Some(Candidate {
            label: label.clone(),
            scenario: scenario.with(settings)?,
            replay: replay.clone(),
        })
    }

    /// `None` if the cure breaks a limit, or there is no budget left to try it.
    fn try_out(&mut self, finding: &Finding, cure: &Cure) -> Result<Option<Score>, RunError> {
        let (settings, number) = (cure.settings(), self.base.worst_run().0);
        if !self.trials.contains_key(&spelt(&settings))
            && self.can_afford_a_run()
            && let Some(candidate) = self.candidate(&settings)
        {
            let mut runs = vec![self.run(candidate, number)?];
            let moves_expiries = cure.parts.iter().any(|(ladder, _)| ladder.moves_expiries());
            let first = runs[0].as_ref().filter(|_| moves_expiries);
            for timing in first.map_or_else(Vec::new, |it| other_timings(&self.base.findings, it)) {
                runs.push(self.run(timing, number)?);
            }
            let runs: Option<Vec<_>> = runs.into_iter().collect();
            self.trials
                .insert(spelt(&settings), runs.unwrap_or_default());
        }
        Ok(self.worst(finding, cure).map(|(score, _)| score))
    }

    fn worst(&self, finding: &Finding, cure: &Cure) -> Option<(Score, &Variant)> {
        let runs = self.trials.get(&spelt(&cure.settings()))?.iter().rev();
        let scores = runs.map(|it| (Score::of(finding, self.base, it), it));
        scores.max_by(|(one, _), (other, _)| {
            (other.is_enough().cmp(&one.is_enough())).then(one.against(*other))
        })
    }

    /// The best cure tried, or else one that could not be. `None` if all were tried in vain. `findings` are
    /// left, with this one.
    pub fn cure(&mut self, finding: &Finding, findings: usize) -> Result<Option<Cure>, RunError> {
        // The worst trouble comes first, and may take half of what there is.
        self.reserve = if findings > 1 {
            (self.budget / 2).min(self.budget.saturating_sub(self.cost))
        } else {
            0
        };
        let base = Score::of(finding, self.base, self.base);
        let (mut tried, mut untried) = (Vec::new(), None);
        for ladder in &finding.remedies {
            let Some((cure, score)) = self.climb(finding, ladder, base)? else {
                let cure = Cure::of(ladder, ladder.likely);
                untried = untried.or_else(|| self.candidate(&cure.settings()).map(|_| cure));
                continue;
            };
            if score.is_good(base) {
                return Ok(Some(cure));
            }
            tried.push((cure, score));
        }

        tried.retain(|(_, score)| score.against(base).is_lt());
        let best = |tried: &[(Cure, Score)]| {
            tried
                .iter()
                .position_min_by(|one, other| one.1.against(other.1))
        };
        let Some((cure, score)) = best(&tried).map(|it| tried.remove(it)) else {
            return Ok(untried);
        };
        if let Some(second) = best(&tried) {
            let pair = Cure {
                parts: [&cure.parts[..], &tried[second].0.parts].concat(),
            };
            if self
                .try_out(finding, &pair)?
                .is_some_and(|it| it.against(score).is_lt())
            {
                return Ok(Some(pair));
            }
        }
        Ok(Some(cure))
    }

    /// The least step that is enough, or else the best of those tried.
    fn climb(
        &mut self,
        finding: &Finding,
        ladder: &Ladder,
        base: Score,
    ) -> Result<Option<(Cure, Score)>, RunError> {
        let is_good = |score: Score| score.is_good(base);
        let (mut low, mut high, mut next) = (
            0,
            ladder.steps.len(),
            ladder.hopeful.unwrap_or(ladder.likely),
        );
        let mut tried = Vec::new();
        while low < high {
            let Some(score) = self.try_out(finding, &Cure::of(ladder, next))? else {
                break;
            };
            tried.push((next, score));
            // A step that does harm is too strong, and one with no margin too weak if there is a stronger.
            let is_weak = !is_good(score) || score.only_just_fits && next + 1 < ladder.steps.len();
            (low, high) = if is_weak && !score.is_unfit {
                (next + 1, high)
            } else {
                (low, next)
            };
            let has_good = tried.iter().any(|&(_, it)| is_good(it));
            next = if has_good || score.is_unfit {
                low.midpoint(high)
            } else if (low..high).contains(&ladder.likely) {
                ladder.likely
            } else {
                high.saturating_sub(1)
            };
            if score.is_unfit && !has_good && tried.len() >= 2 {
                break;
            }
        }
        tried.sort_by_key(|&(step, score)| (score.only_just_fits, !score.is_enough(), step));
        let good = Vec::from_iter(tried.iter().filter(|&&(_, it)| is_good(it)).copied());
        for (position, &(step, score)) in good.iter().enumerate() {
            let cure = Cure::of(ladder, step);
            if !score.is_enough()
                || self.confirm(finding, &cure)?
                || position + 1 == good.len() && step + 1 == ladder.steps.len()
            {
                return Ok(self.worst(finding, &cure).map(|(score, _)| (cure, score)));
            }
            let stronger = Cure::of(ladder, (step + 1).min(ladder.steps.len() - 1));
            if let Some(score) = self
                .try_out(finding, &stronger)?
                .filter(|it| it.is_enough())
            {
                return Ok(Some((stronger, score)));
            }
        }
        let scores = tried.into_iter().filter_map(|(step, _)| {
            let cure = Cure::of(ladder, step);
            self.worst(finding, &cure).map(|(score, _)| (cure, score))
        });
        Ok(scores.min_by(|(_, one), (_, other)| one.against(*other)))
    }

    /// Whether it is enough in the other runs too, as far as the budget goes.
    fn confirm(&mut self, finding: &Finding, cure: &Cure) -> Result<bool, RunError> {
        let (base, settings) = (self.base, cure.settings());
        let key = spelt(&settings);
        for trial in base.outcome.trials.iter().take(MOST_CONFIRMATIONS + 1) {
            let is_new = self.trials[&key]
                .iter()
                .all(|it| it.outcome.trials[0].run != trial.run);
            if let Some(candidate) = self.candidate(&settings).filter(|_| {
                is_new && self.can_afford_a_run() && self.budget >= self.confirms_above + self.cost
            }) && let Some(run) = self.run(candidate, trial.run)?
            {
                let is_enough = Score::of(finding, base, &run).is_enough();
                self.trials.entry(key.clone()).or_default().push(run);
                if !is_enough {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether `other` was tried, and does as much for the finding as `own`.
    pub fn is_as_good(&self, finding: &Finding, other: &Cure, own: &Cure) -> bool {
        let [other, own] = [other, own].map(|it| self.worst(finding, it).map(|(score, _)| score));
        other.is_some_and(|other| {
            own.is_none_or(|own| other.against(own).is_le() && other.is_enough() >= own.is_enough())
        })
    }

    pub fn proof(&self, finding: &Finding, cure: &Cure) -> Proof {
        self.worst(finding, cure)
            .map_or(Proof::Untried, |(score, tried)| {
                proof(finding, score, self.base, tried)
            })
    }
}
