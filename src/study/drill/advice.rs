//! Ranks the remedies by whole scorecards, since one that cures a drill may spoil another.

use std::cmp::{Ordering, Reverse};

use itertools::Itertools;

use super::{Card, Drilled, Stage, Verdict};
use crate::metrics::{Metric, Unit};
use crate::scenario::Override;
use crate::study::advice::{ROOM, ladders};
use crate::study::harm::{beyond_chance, harm};
use crate::study::remedy::{Ladder, spelt};
use crate::study::runner::in_parallel;
use crate::study::{CommandLine, Effect, Runner, StudyError, Subject, Workload};

/// Nobody would make more changes at once.
const MOST_PARTS: usize = 4;
/// For the estimate: the scorecards that a search tends to be worth.
const USUAL_CARDS: f64 = 20.0;

#[derive(Debug)]
pub(crate) struct DrillAdvice {
    /// The command that reproduces it.
    pub command: CommandLine,
    pub base: Card,
    /// In rank order.
    pub remedies: Vec<Treatment>,
}

/// One remedy, or several together. Its card has its name.
#[derive(Debug)]
pub(crate) struct Treatment {
    pub card: Card,
    pub settings: Vec<Override>,
    /// The lines of a variant that gives the same results, and the command that drills it.
    pub toml: Vec<String>,
    pub replay: CommandLine,
    pub effect: Effect,
    /// The drills whose verdict it makes worse.
    pub spoils: Vec<&'static str>,
    pub breaks_budget: bool,
}

impl DrillAdvice {
    pub fn best(&self) -> Option<&Treatment> {
        self.remedies.first().filter(|it| it.is_useful())
    }

    /// The card that decides the exit status.
    pub fn answer(&self) -> &Card {
        self.best().map_or(&self.base, |it| &it.card)
    }
}

impl Treatment {
    fn is_useful(&self) -> bool {
        self.effect <= Effect::Helps && !self.breaks_budget
    }

    /// The better one is less. More hardware comes after a setting that does as much for the verdicts.
    fn rank(&self, other: &Self) -> Ordering {
        let key = |it: &Self| {
            (
                !it.is_useful(),
                verdicts(&it.card),
                ROOM.contains(&&*it.card.label),
            )
        };
        (key(self).cmp(&key(other))).then(harm_in(&self.card).total_cmp(&harm_in(&other.card)))
    }
}

/// The drills that collapse, and those that only recover.
fn verdicts(card: &Card) -> [usize; 2] {
    [Verdict::Collapses, Verdict::Recovers].map(|it| card.drills_that(it).len())
}

/// The harm of a collapse has no end, so it is left to the verdict.
fn harm_in(card: &Card) -> f64 {
    let survived = card
        .played()
        .filter(|(_, it)| it.verdict != Verdict::Collapses);
    survived.map(|(_, it)| harm(&it.variant)).sum()
}

/// The better one is less, and those that chance could have parted are equal.
fn against(one: &Card, other: &Card) -> Ordering {
    let runs = one.played().map(|(_, it)| it.variant.runs.len()).max();
    let harms = beyond_chance(harm_in(one), harm_in(other), runs.unwrap_or(1));
    let ([collapses, _], [others, _]) = (verdicts(one), verdicts(other));
    (collapses.cmp(&others))
        .then(clear_gains(other, one).cmp(&clear_gains(one, other)))
        .then(harms)
}

/// The drills that hold in `card` and not in `other`, unless a check that was only just missed is now only just met.
fn clear_gains(card: &Card, other: &Card) -> usize {
    let pairs = card.played().zip(other.played());
    let gains = pairs.filter(|((_, new), (_, old))| {
        new.verdict == Verdict::Holds && old.verdict != Verdict::Holds
    });
    let is_clear = |((_, new), (_, old)): &((_, &Drilled), (_, &Drilled))| {
        let mut broken = old.variant.outcome.checks.iter().filter(|it| !it.passed());
        old.verdict == Verdict::Collapses
            || broken.any(|check| {
                let [new, old] = [new, old].map(|it| {
                    it.variant
                        .outcome
                        .group_stats(check.group.as_deref(), check.metric)
                });
                new.zip(old).is_none_or(|(new, old)| {
                    let [gain, spread] = [(new.mean - old.mean).abs(), old.max - old.min];
                    // A ratio near the whole changes by little of itself.
                    let size = if check.metric.unit() == Unit::Ratio {
                        old.mean.min(1.0 - old.mean)
                    } else {
                        old.mean
                    };
                    new.mean == 0.0 || gain > (0.1 * size).max(spread / 2.0)
                })
            })
    };
    gains.filter(is_clear).count()
}

struct Search<'a> {
    runner: Runner<'a>,
    subject: &'a Subject<'a>,
    only: &'a [String],
    base: &'a Card,
}

impl Runner<'_> {
    /// `stage` is that of `subject` with the drills in `only`.
    pub fn advise_on_drills(
        &self,
        subject: &Subject<'_>,
        (stage, only): (&Stage<'_>, &[String]),
        command: CommandLine,
    ) -> Result<DrillAdvice, StudyError> {
        let base = self.card(stage, false)?;
        let search = Search {
            runner: *self,
            subject,
            only,
            base: &base,
        };
        let singles = in_parallel(search.ladders(), |(ladder, drills)| {
            search.climb(&ladder, &drills)
        })?;
        let mut remedies = Vec::from_iter(singles.into_iter().flatten());
        remedies.sort_by(Treatment::rank);
        if let Some(together) = search.combine(&remedies)? {
            remedies.insert(0, together);
        }
        Ok(DrillAdvice {
            command,
            base,
            remedies,
        })
    }
}

impl Workload {
    /// With the runs that advising by these drills takes if one needs a remedy.
    pub fn advising_on_drills(self, stage: &Stage<'_>) -> Self {
        self.drilling(std::slice::from_ref(stage), USUAL_CARDS, false)
    }
}

impl Search<'_> {
    /// Those of every drill that does not hold, without the steps that would change the drill itself. Each comes
    /// with the drills whose findings call for it, and with the gravest that it applies to.
    fn ladders(&self) -> Vec<(Ladder, Vec<&'static str>)> {
        let mut all: Vec<(Ladder, Vec<_>)> = Vec::new();
        let troubled = self
            .base
            .played()
            .filter(|(_, it)| it.verdict != Verdict::Holds);
        for (drill, played) in troubled.sorted_by_key(|(_, it)| Reverse(it.verdict)) {
            let named = played.variant.findings.iter().flat_map(|it| &it.remedies);
            for ladder in ladders(&played.variant) {
                let is_named = named.clone().any(|it| it.name == ladder.name);
                match all.iter_mut().find(|(it, _)| it.name == ladder.name) {
                    Some((known, drills)) if is_named => {
                        known.steps.extend(ladder.steps);
                        drills.push(drill);
                    }
                    Some(_) => {}
                    None => all.push((ladder, vec![drill])),
                }
            }
        }
        let is_staged = |it: &Override| it.is_within("event") || it.path().ends_with(".start");
        for (ladder, _) in &mut all {
            let steps = ladder
                .steps
                .drain(..)
                .filter(|step| !step.iter().any(is_staged));
            ladder.steps = steps.unique_by(|step| spelt(step)).collect();
        }
        all
    }

    /// The mildest step that does as well as any in one run of these drills, then played in all.
    fn climb(&self, ladder: &Ladder, drills: &[&str]) -> Result<Option<Treatment>, StudyError> {
        let first = self.base.played().find(|(name, _)| *name == drills[0]);
        let runner = Runner {
            only_run: first.map(|(_, it)| it.variant.worst_run().0),
            ..self.runner
        };
        let drills = Vec::from_iter(drills.iter().map(ToString::to_string));
        let mut best: Option<(&Vec<Override>, Card)> = None;
        for step in &ladder.steps {
            // A step that breaks a limit is left out.
            let Ok(stage) = Stage::new(&self.subject.with(step), &drills) else {
                continue;
            };
            let card = runner.card(&stage, false)?;
            let is_enough = verdicts(&card) == [0, 0];
            if best
                .as_ref()
                .is_none_or(|(_, it)| against(&card, it).is_lt())
            {
                best = Some((step, card));
            }
            if is_enough {
                break;
            }
        }
        best.map_or(Ok(None), |(step, _)| self.judge(&ladder.name, step))
    }

    /// The first of the `ranked`, with each of the others that then still improves a verdict.
    fn combine(&self, ranked: &[Treatment]) -> Result<Option<Treatment>, StudyError> {
        let Some((first, others)) = ranked.split_first().filter(|it| it.0.is_useful()) else {
            return Ok(None);
        };
        let (mut together, mut parts) = (None, 1);
        for other in others.iter().filter(|it| it.is_useful()) {
            let so_far: &Treatment = together.as_ref().unwrap_or(first);
            if so_far.effect == Effect::Enough || parts == MOST_PARTS {
                break;
            }
            let settings = [&so_far.settings[..], &other.settings].concat();
            if !settings.iter().map(Override::path).all_unique() {
                continue;
            }
            let name = format!("{}+{}", so_far.card.label, other.card.label);
            if let Some(both) = self.judge(&name, &settings)?
                && both.is_useful()
                && is_clearly_better(&both.card, &so_far.card)
            {
                (together, parts) = (Some(both), parts + 1);
            }
        }
        Ok(together)
    }

    /// `None` if the settings break a limit.
    fn judge(&self, name: &str, settings: &[Override]) -> Result<Option<Treatment>, StudyError> {
        let subject = self.subject.with(settings);
        let Ok(mut stage) = Stage::new(&subject, self.only) else {
            return Ok(None);
        };
        name.clone_into(&mut stage.label);
        let card = self.runner.card(&stage, false)?;
        let before = |drill| {
            self.base
                .played()
                .find(|it| it.0 == drill)
                .map(|it| it.1.verdict)
        };
        let spoilt = card
            .played()
            .filter(|&(drill, it)| before(drill).is_some_and(|old| it.verdict > old));
        let effect = match against(&card, self.base) {
            _ if spoilt
                .clone()
                .any(|(_, it)| it.verdict == Verdict::Collapses) =>
            {
                Effect::Worse
            }
            Ordering::Less if verdicts(&card) == [0, 0] => Effect::Enough,
            Ordering::Less => Effect::Helps,
            Ordering::Equal => Effect::NoRelief,
            Ordering::Greater => Effect::Worse,
        };
        let over_budget = |it: &Card| it.most(Metric::OverBudgetRatio).unwrap_or(0.0);
        Ok(Some(Treatment {
            toml: (subject.file).variant_toml(name, subject.variant, &subject.before_vary)?,
            replay: subject.replay.for_subcommand("drill"),
            settings: settings.to_vec(),
            spoils: spoilt.map(|(drill, _)| drill).collect(),
            breaks_budget: over_budget(&card) > 1.1 * over_budget(self.base),
            effect,
            card,
        }))
    }
}

/// One more change must improve a verdict, or halve the harm.
fn is_clearly_better(one: &Card, other: &Card) -> bool {
    against(one, other).is_lt()
        && (verdicts(one) < verdicts(other) || harm_in(one) <= harm_in(other) / 2.0)
}
