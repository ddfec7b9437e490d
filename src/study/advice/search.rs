//! The mildest step of each remedy that is enough, and the best pair. A step is tried on one run
//! first, the one that was worst for the scenario as given, and on all only if it may be the answer.

use std::cmp::Ordering;
use std::sync::Mutex;

use super::ladder::{ROOM, ladders};
use super::{Effect, Need, Standing};
use crate::metrics::Metric;
use crate::scenario::Override;
use crate::sim::RunError;
use crate::study::harm::{is_as_stuck, only_just_fits};
use crate::study::remedy::{Ladder, spelt};
use crate::study::retiming::other_timings;
use crate::study::runner::in_parallel;
use crate::study::{Candidate, Finding, Proof, Runner, Subject, Variant};
use crate::time::Span;

pub(super) struct Search<'a> {
    runner: Runner<'a>,
    subject: &'a Subject<'a>,
    base: &'a Variant,
    need: Need,
    /// The durations that the steps which were left out as short asked for.
    pub needed: Mutex<Vec<Span>>,
}

/// One step of a remedy, after all the runs.
pub(super) struct Tried {
    pub variant: Variant,
    pub settings: Vec<Override>,
    pub effect: Effect,
    /// A pair, one half of which is enough.
    pub is_more_than_needed: bool,
    pub dodges_fault: bool,
    standing: Standing,
}

#[derive(Default)]
pub(super) struct Ranking {
    pub tried: Vec<Tried>,
    /// The best pair, if it is left out since only luck put it ahead of a single remedy.
    pub idle_pair: Option<String>,
}

struct Pair {
    ladder: Ladder,
    has_half_that_is_enough: bool,
}

/// With whether it moves the expiries.
type Step<'a> = (&'a [Override], Candidate, bool);

impl<'a> Search<'a> {
    pub fn new(
        runner: Runner<'a>,
        subject: &'a Subject<'a>,
        base: &'a Variant,
        need: Need,
    ) -> Self {
        Self {
            runner,
            subject,
            base,
            need,
            needed: Mutex::default(),
        }
    }

    pub fn ranking(&self) -> Result<Ranking, RunError> {
        let ladders = ladders(self.base);
        let climbed = in_parallel(&ladders, |ladder| self.climb(ladder))?;
        let singles = ladders.into_iter().zip(climbed);
        let singles: Vec<_> = singles
            .filter_map(|(ladder, it)| Some((ladder, it?)))
            .collect();
        let pair = self.best_pair(&singles)?;
        let mut ranked: Vec<_> = singles.into_iter().map(|(_, tried)| tried).collect();
        let order = |one: &Tried, other: &Tried| {
            let is_useless = |it: &Tried| it.effect > Effect::Helps;
            (is_useless(one).cmp(&is_useless(other))).then(one.standing.rank(&other.standing))
        };
        ranked.sort_by(order);
        // Two changes must not come before one through luck alone.
        let is_lucky = |pair: &Tried| {
            ranked.iter().any(|single| {
                single.effect <= pair.effect
                    && pair.standing.rank(&single.standing).is_lt()
                    && pair.standing.rank_beyond_chance(&single.standing).is_ge()
            })
        };
        let mut idle_pair = None;
        match pair {
            Some(pair) if is_lucky(&pair) => idle_pair = Some(pair.variant.label),
            Some(pair) => {
                let place = ranked.partition_point(|it| order(it, &pair).is_le());
                ranked.insert(place, pair);
            }
            None => {}
        }
        Ok(Ranking {
            tried: ranked,
            idle_pair,
        })
    }

    /// The first step that is enough. Failing that, the mildest that does as well as any, or the
    /// strongest if none helps. `None` if no step makes a scenario that can be judged.
    fn climb(&self, ladder: &Ladder) -> Result<Option<Tried>, RunError> {
        let mut screened = Vec::new();
        let mut steps = self.steps(ladder);
        while let Some(step) = steps.next() {
            let Some(mut standing) = self.screen(&step)? else {
                continue;
            };
            if self.effect(&standing) == Effect::Enough {
                let tried = self.judge(step.clone())?;
                if tried.effect == Effect::Enough {
                    return self.with_margin(tried, steps.next()).map(Some);
                }
                standing = tried.standing;
            }
            screened.push((step, standing));
        }
        let standings = screened.iter().map(|&(_, standing)| standing);
        let Some(best) = standings.clone().min_by(Standing::rank) else {
            return Ok(None);
        };
        // Beside a worse spell of another cause, all steps look alike, so a finding's own comes first.
        let proven = (screened.iter())
            .rposition(|(step, standing)| !standing.harms_users && self.is_proven(step.0));
        let chosen = proven.or(standings.clone().position(|it| {
            self.effect(&it) <= Effect::Helps && it.rank_beyond_chance(&best).is_le()
        }));
        let (step, _) = screened.swap_remove(chosen.unwrap_or(screened.len() - 1));
        self.judge(step).map(Some)
    }

    /// Whether `run` gives these settings as enough for a cause.
    fn is_proven(&self, settings: &[Override]) -> bool {
        self.base.findings.iter().any(|it| {
            it.is_cause
                && matches!(it.proof, Proof::Enough(_))
                && spelt(&it.settings) == spelt(settings)
        })
    }

    /// A step that only just keeps the pool free would fail on other seeds, so the next is better.
    fn with_margin(&self, tried: Tried, next: Option<Step<'_>>) -> Result<Tried, RunError> {
        let (connections, (_, worst)) = (
            tried.variant.scenario.initial.connections(),
            tried.variant.worst_run(),
        );
        let is_close = !worst.shows_trouble()
            && only_just_fits(worst.figure(Metric::PeakDemand), connections as f64);
        let next = next.filter(|_| is_close && !self.is_proven(&tried.settings));
        let stronger = next.map(|step| self.judge(step)).transpose()?;
        Ok(stronger
            .filter(|it| it.effect == Effect::Enough)
            .unwrap_or(tried))
    }

    fn best_pair(&self, singles: &[(Ladder, Tried)]) -> Result<Option<Tried>, RunError> {
        let pairs = pairs(singles);
        let standings = in_parallel(&pairs, |pair| {
            let strongest = self.steps(&pair.ladder).next_back();
            strongest.map_or(Ok(None), |it| self.screen(&it))
        })?;
        let screened = pairs.iter().zip(standings);
        let screened = screened.filter_map(|(pair, standing)| Some((pair, standing?)));
        let best = screened.min_by(|(_, one), (_, other)| {
            let falls_short = |it: &Standing| !it.meets(self.need);
            (falls_short(one).cmp(&falls_short(other))).then(one.rank_beyond_chance(other))
        });
        let Some((pair, _)) = best else {
            return Ok(None);
        };
        Ok(self.climb(&pair.ladder)?.map(|tried| Tried {
            is_more_than_needed: pair.has_half_that_is_enough,
            ..tried
        }))
    }

    /// Leaves out a step that breaks a limit.
    fn steps<'s>(&'s self, ladder: &'s Ladder) -> impl DoubleEndedIterator<Item = Step<'s>> {
        ladder.steps.iter().filter_map(|settings| {
            let mut candidate = self.subject.candidate(settings).ok()?;
            candidate.label.clone_from(&ladder.name);
            Some((&settings[..], candidate, ladder.moves_expiries()))
        })
    }

    /// `None` if the step makes the run short, which proves nothing.
    fn screen(
        &self,
        (_, candidate, moves_expiries): &Step<'_>,
    ) -> Result<Option<Standing>, RunError> {
        let variant = self
            .runner
            .try_candidate(candidate.clone(), self.base.worst_run().0)?;
        let is_hidden = self.base.unplayed().is_none() && !is_as_stuck(&variant, self.base);
        let Some(unplayed) = variant.unplayed().filter(|_| is_hidden) else {
            return self.standing(&variant, *moves_expiries).map(Some);
        };
        self.needed
            .lock()
            .expect("no holder panics")
            .push(unplayed.needs);
        Ok(None)
    }

    fn judge(&self, (settings, candidate, moves_expiries): Step<'_>) -> Result<Tried, RunError> {
        self.runner.expect_runs(self.base.runs.len());
        let variant = self.runner.run_variant(candidate)?;
        let standing = self.standing(&variant, moves_expiries)?;
        Ok(Tried {
            dodges_fault: self.effect(&standing) > self.effect(&Standing::of(&variant, self.base)),
            variant,
            settings: settings.to_vec(),
            effect: self.effect(&standing),
            is_more_than_needed: false,
            standing,
        })
    }

    /// The worst over several timings of a fault, for a remedy that `moves_expiries`.
    fn standing(&self, variant: &Variant, moves_expiries: bool) -> Result<Standing, RunError> {
        let mut worst = Standing::of(variant, self.base);

        let is_fault = |it: &Finding| {
            it.event
                .and_then(|it| self.base.scenario.fault_at(it))
                .is_some()
        };
        let mut causes = self
            .base
            .findings
            .iter()
            .filter(|it| it.is_cause && it.kind != "collapse");
        let has_only_faults = causes.all(is_fault);
        let gains = moves_expiries && self.effect(&worst) <= Effect::Helps;
        for timing in if gains {
            other_timings(&self.base.findings, variant)
        } else {
            Vec::new()
        } {
            let retimed = self.runner.try_candidate(timing, variant.worst_run().0)?;
            let retimed = Standing::of(&retimed, self.base);
            worst = worst.or_if_worse(retimed, has_only_faults);
        }
        Ok(worst)
    }

    fn effect(&self, standing: &Standing) -> Effect {
        match standing.against(&Standing::of(self.base, self.base)) {
            _ if standing.harms_users => Effect::Worse,
            _ if standing.meets(self.need) => Effect::Enough,
            Ordering::Less => Effect::Helps,
            Ordering::Equal => Effect::NoRelief,
            Ordering::Greater => Effect::Worse,
        }
    }
}

/// The pairs worth a try. Two remedies that are useless alone may cure two causes together, so all
/// are tried unless one is enough. A larger pool is enough for most things, and does not count.
fn pairs(singles: &[(Ladder, Tried)]) -> Vec<Pair> {
    let enough = || singles.iter().filter(|(_, it)| it.effect == Effect::Enough);
    let cures = enough().filter(|(ladder, _)| !ROOM.contains(&&*ladder.name));
    let leader = cures.min_by(|(_, one), (_, other)| one.standing.rank(&other.standing));
    let mut pairs = Vec::new();
    for (index, (first, tried)) in singles.iter().enumerate() {
        for (second, partner) in &singles[index + 1..] {
            let has = |name: &str| first.name == name || second.name == name;
            let lacks_leader = leader.is_some_and(|(leader, _)| !has(&leader.name));
            // Jitter alone can draw out the trouble of another cause, and still be half of the cure.
            let is_bad = [tried, partner].iter().any(|it| {
                it.effect == Effect::Worse && it.variant.label != "jitter" || it.dodges_fault
            });
            let overlaps = (tried.settings.iter())
                .any(|one| partner.settings.iter().any(|it| it.path() == one.path()));
            if lacks_leader
                || is_bad
                || overlaps
                || ROOM.into_iter().any(has) && enough().next().is_some()
            {
                continue;
            }
            // With a partner, another step may be the mildest that is enough.
            let steps = match tried.effect {
                Effect::Enough => std::slice::from_ref(&tried.settings),
                _ => &first.steps,
            };
            let steps = steps.iter().map(|it| [&it[..], &partner.settings].concat());
            pairs.push(Pair {
                ladder: Ladder {
                    name: format!("{}+{}", first.name, second.name),
                    steps: steps.collect(),
                    ..first.clone()
                },
                has_half_that_is_enough: [tried.effect, partner.effect].contains(&Effect::Enough),
            });
        }
    }
    pairs
}
