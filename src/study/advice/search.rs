//! The mildest step of each remedy that is enough, and the best pair. A step is tried on one run
//! first, the one that was worst for the scenario as given, and on all only if it may be the answer.

use std::cmp::Ordering;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use super::ladder::{FOR_TROUBLE, ROOM, ladders};
use super::{Effect, Need, Standing};
use crate::metrics::Metric;
use crate::scenario::Override;
use crate::sim::RunError;
use crate::study::harm::{is_as_stuck, only_just_fits};
use crate::study::remedy::{Ladder, spelt};
use crate::study::retiming::other_timings;
use crate::study::runner::in_parallel;
use crate::study::screening::{led_by, until_lost};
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

/// To rank so many `remedies`: two steps of each and a few pairs, and all the `runs` for half of them.
pub(super) fn expected_runs(remedies: usize, runs: f64) -> f64 {
    remedies as f64 * (2.5 + (runs - 1.0) / 2.0)
}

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
        self.expect(expected_runs(ladders.len(), self.base.runs.len() as f64));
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
        let steps = Vec::from_iter(self.steps(ladder));
        // Room is sized from the demand, and more of it than that tells nothing.
        let sized = Some(ladder.likely).filter(|_| ROOM.contains(&&*ladder.name));
        let mut scouted = self.scout(&steps, sized)?;
        let (mut screened, mut was_nearly_enough) = (Vec::new(), false);
        for (position, step) in steps.iter().enumerate() {
            let standing = match scouted.remove(&position) {
                Some(standing) => standing,
                None if was_nearly_enough => self.screen(step)?,
                None => None,
            };
            let Some(mut standing) = standing else {
                continue;
            };
            if self.effect(&standing) == Effect::Enough {
                standing = self.while_enough(step)?;
                if self.effect(&standing) == Effect::Enough {
                    let tried = self.judge(step.clone())?;
                    return self.with_margin(tried, steps.get(position + 1)).map(Some);
                }
                was_nearly_enough = true;
            }
            screened.push((step.clone(), standing));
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
        match self.drop_early(ladder, &step)? {
            Some(dropped) => Ok(Some(dropped)),
            None => self.judge(step).map(Some),
        }
    }

    /// Screens the steps that it takes to find the mildest that does as well as any, by their positions.
    /// If the strongest changes nothing, no milder one will.
    fn scout(
        &self,
        steps: &[Step<'_>],
        sized: Option<usize>,
    ) -> Result<BTreeMap<usize, Option<Standing>>, RunError> {
        let mut seen = BTreeMap::new();
        let look = |seen: &mut BTreeMap<_, _>, position: usize| {
            if let Entry::Vacant(unseen) = seen.entry(position) {
                unseen.insert(self.screen(&steps[position])?);
            }
            Ok::<_, RunError>(seen[&position].map(|it| self.effect(&it)))
        };
        let mut is_enough = false;
        let is_promising = |&it: &usize| self.is_proven(steps[it].0) || sized == Some(it);
        for position in (0..steps.len()).filter(is_promising) {
            is_enough = is_enough || look(&mut seen, position)? == Some(Effect::Enough);
        }
        for position in (0..steps.len()).rev().filter(|_| !is_enough) {
            let Some(effect) = look(&mut seen, position)? else {
                continue;
            };
            // It may only be too strong.
            if effect == Effect::Worse && look(&mut seen, 0)?.is_some_and(|it| it <= Effect::Helps)
            {
                (1..position).try_for_each(|it| look(&mut seen, it).map(drop))?;
            }
            break;
        }
        while let Some(high) = self.mildest_of_the_best(&seen) {
            let low = seen.range(..high).next_back().map_or(0, |(it, _)| it + 1);
            if low == high {
                break;
            }
            let next = if is_promising(&high) {
                high - 1
            } else {
                low.midpoint(high - 1)
            };
            look(&mut seen, next)?;
        }
        Ok(seen)
    }

    /// `None` if none helps.
    fn mildest_of_the_best(&self, seen: &BTreeMap<usize, Option<Standing>>) -> Option<usize> {
        let standings = seen
            .iter()
            .filter_map(|(&position, it)| Some((position, (*it)?)));
        let mut helpful = standings.filter(|(_, it)| self.effect(it) <= Effect::Helps);
        let best = helpful.clone().map(|(_, it)| it).min_by(Standing::rank)?;
        let enough = helpful
            .clone()
            .find(|(_, it)| self.effect(it) == Effect::Enough);
        Some(
            enough
                .or(helpful.find(|(_, it)| it.rank_beyond_chance(&best).is_le()))?
                .0,
        )
    }

    /// Its standing on all the runs, or else on those up to the first in which it is not enough.
    fn while_enough(
        &self,
        (_, candidate, moves_expiries): &Step<'_>,
    ) -> Result<Standing, RunError> {
        let numbers = led_by(
            self.base.worst_run().0,
            self.runner.numbers(&candidate.scenario),
        );
        let mut runs = until_lost(&numbers, |number| {
            let mut variant = self.runner.try_candidate(candidate.clone(), number)?;
            let is_lost = !Standing::of(&variant, self.base).meets(self.need);
            Ok(((number, variant.runs.remove(0)), is_lost))
        })?;
        runs.sort_by_key(|&(number, _)| number);
        let (numbers, runs): (Vec<_>, _) = runs.into_iter().unzip();
        self.standing(
            &Variant::new(candidate.clone(), &numbers, runs),
            *moves_expiries,
        )
    }

    /// The step with its one run, if that is no better than the same run without it. A remedy that a
    /// finding names must also be worse, since it may cure a lesser spell.
    fn drop_early(
        &self,
        ladder: &Ladder,
        (settings, candidate, _): &Step<'_>,
    ) -> Result<Option<Tried>, RunError> {
        let (number, runs) = (self.base.worst_run().0, self.base.runs.len());
        if runs == 1 {
            return Ok(None);
        }
        let (variant, base) = (
            self.runner.try_candidate(candidate.clone(), number)?,
            self.base.only(number),
        );
        let standing = Standing::of(&variant, &base);
        let effect = self.effect_against(
            &standing.repeated(runs),
            &Standing::of(&base, &base).repeated(runs),
        );
        let is_lost = match effect {
            Effect::Enough | Effect::Helps => false,
            Effect::NoRelief => !is_named(self.base, ladder),
            Effect::Worse => standing.harms_users && Standing::of(&variant, self.base).harms_users,
        };
        if !is_lost {
            return Ok(None);
        }
        let candidate = Candidate {
            replay: candidate.replay.clone().flag("--run", [number]),
            ..candidate.clone()
        };
        Ok(Some(Tried {
            variant: self.runner.run_numbers(candidate, &[number])?,
            settings: settings.to_vec(),
            effect,
            is_more_than_needed: false,
            dodges_fault: false,
            standing,
        }))
    }

    fn expect(&self, runs: f64) {
        self.runner
            .progress
            .expect(runs * self.runner.seconds(&self.base.scenario));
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
    fn with_margin(&self, tried: Tried, next: Option<&Step<'_>>) -> Result<Tried, RunError> {
        let (connections, (_, worst)) = (
            tried.variant.scenario.initial.connections(),
            tried.variant.worst_run(),
        );
        let is_close = !worst.shows_trouble()
            && only_just_fits(worst.figure(Metric::PeakDemand), connections as f64);
        let next = next.filter(|_| is_close && !self.is_proven(&tried.settings));
        match next {
            Some(step) if self.effect(&self.while_enough(step)?) == Effect::Enough => {
                self.judge(step.clone())
            }
            _ => Ok(tried),
        }
    }

    fn best_pair(&self, singles: &[(Ladder, Tried)]) -> Result<Option<Tried>, RunError> {
        let pairs = pairs(singles, self.base);
        self.expect((pairs.len() + self.base.runs.len()) as f64);
        let screen = |pair: &Pair, is_retimed: bool| {
            let strongest = self.steps(&pair.ladder).next_back();
            strongest.map_or(Ok(None), |(settings, candidate, moves_expiries)| {
                self.screen(&(settings, candidate, moves_expiries && is_retimed))
            })
        };
        let mut standings = in_parallel(&pairs, |pair| screen(pair, false))?;
        // Another timing of a fault can only set a pair back, so only the leader needs it.
        let mut retimed = HashSet::new();
        let pair = loop {
            let screened = (0..)
                .zip(&standings)
                .filter_map(|(position, it)| Some((position, (*it)?)));
            let best = screened.min_by(|(_, one), (_, other)| {
                let falls_short = |it: &Standing| !it.meets(self.need);
                (falls_short(one).cmp(&falls_short(other))).then(one.rank_beyond_chance(other))
            });
            match best {
                None => return Ok(None),
                Some((best, _)) if retimed.insert(best) => {
                    standings[best] = screen(&pairs[best], true)?
                }
                Some((best, _)) => break &pairs[best],
            }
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
        self.effect_against(standing, &Standing::of(self.base, self.base))
    }

    fn effect_against(&self, standing: &Standing, base: &Standing) -> Effect {
        match standing.against(base) {
            _ if standing.harms_users => Effect::Worse,
            _ if standing.meets(self.need) => Effect::Enough,
            Ordering::Less => Effect::Helps,
            Ordering::Equal => Effect::NoRelief,
            Ordering::Greater => Effect::Worse,
        }
    }
}

/// Whether some finding calls for it.
fn is_named(base: &Variant, ladder: &Ladder) -> bool {
    let mut named = base.findings.iter().flat_map(|it| &it.remedies);
    named.any(|it| it.name == ladder.name)
}

/// The pairs worth a try. Two remedies that are useless alone may cure two causes together, if a finding
/// names one. One that leaves no trouble needs no partner that acts only then. A larger pool is enough for most things, and does not count.
fn pairs(singles: &[(Ladder, Tried)], base: &Variant) -> Vec<Pair> {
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
            let useless = [tried, partner].map(|it| it.effect > Effect::Helps);
            let is_idle = match leader {
                Some((_, it)) => !it.standing.shows_trouble() && FOR_TROUBLE.into_iter().any(has),
                None => useless == [true; 2] && !is_named(base, first) && !is_named(base, second),
            };
            if lacks_leader
                || is_idle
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
