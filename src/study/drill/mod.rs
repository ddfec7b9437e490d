//! Puts each variant, settled at its peak traffic, through the faults that cause outages. Every drill is
//! an ordinary scenario: the file, with overrides.

mod advice;
mod fault;
mod headroom;
mod health;
mod limit;
mod play;
mod stage;

pub(crate) use advice::DrillAdvice;
pub(crate) use headroom::{Headroom, Reach};
pub(crate) use stage::Stage;

use itertools::Itertools;

use super::runner::in_parallel;
use super::screening::Memo;
use super::{CommandLine, Runner, StudyError, Variant, Workload};
use crate::metrics::Metric;
use crate::scenario::Drill;
use play::Played;
use stage::{Premises, Rehearsal};

#[derive(Debug)]
pub(crate) struct Scorecard {
    pub title: String,
    /// The command that reproduces it.
    pub command: CommandLine,
    pub cards: Vec<Card>,
}

/// The drills of one variant.
#[derive(Debug)]
pub(crate) struct Card {
    pub label: String,
    pub premises: Premises,
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub drill: &'static str,
    /// Or else why it does not apply.
    pub result: Result<Drilled, &'static str>,
}

#[derive(Debug)]
pub(crate) struct Drilled {
    /// What was done, in words.
    pub fault: String,
    pub verdict: Verdict,
    /// At today's traffic.
    pub variant: Variant,
    /// Why the verdict might be another after a longer run.
    pub doubt: Option<String>,
    pub headroom: Option<Headroom>,
}

/// The best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Holds,
    Recovers,
    Collapses,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Holds => "holds",
            Verdict::Recovers => "recovers",
            Verdict::Collapses => "collapses",
        }
    }
}

impl Drilled {
    /// The greatest value in any of its runs; `None` if one has none.
    pub fn worst(&self, metric: Metric) -> Option<f64> {
        (self.variant.runs.iter())
            .try_fold(0.0, |most: f64, run| Some(most.max(run.metric(metric)?)))
    }

    /// Whether it holds only because no check bounds the failures.
    fn hides_failures(&self) -> bool {
        let is_bounded = self
            .variant
            .scenario
            .checks
            .iter()
            .any(|it| stage::counts_failures(it.metric));
        self.verdict == Verdict::Holds
            && !is_bounded
            && self.worst(Metric::WorstErrorRatio) > Some(0.01)
    }

    /// What gives way first: as the traffic grows, or else today.
    pub fn limit(&self) -> Option<&'static str> {
        match &self.headroom {
            Some(headroom) => headroom.holds.limit,
            None if self.verdict == Verdict::Holds => None,
            None => limit::limit(&self.variant),
        }
    }
}

impl Card {
    pub fn passed(&self) -> bool {
        self.played()
            .all(|(_, it)| it.verdict != Verdict::Collapses)
    }

    /// The drills that apply.
    pub fn played(&self) -> impl Iterator<Item = (&'static str, &Drilled)> + Clone {
        (self.rows.iter()).filter_map(|row| Some((row.drill, row.result.as_ref().ok()?)))
    }

    /// The greatest value in any run of any drill.
    pub fn most(&self, metric: Metric) -> Option<f64> {
        let stats = self
            .played()
            .filter_map(|(_, it)| it.variant.outcome.stats(metric));
        stats.map(|it| it.max).reduce(f64::max)
    }

    /// The names of those with this verdict.
    pub fn drills_that(&self, verdict: Verdict) -> Vec<&'static str> {
        let those = self.played().filter(|(_, it)| it.verdict == verdict);
        those.map(|(name, _)| name).collect()
    }
}

impl Runner<'_> {
    pub fn drill(
        &self,
        title: String,
        command: CommandLine,
        stages: &[Stage<'_>],
        with_headroom: bool,
    ) -> Result<Scorecard, StudyError> {
        // Variants that differ only in their checks take turns, and so share most of their runs.
        let systems = (stages.iter().enumerate())
            .into_group_map_by(|(_, it)| it.premises.scenario.identity());
        let systems = systems
            .into_values()
            .sorted_by_key(|it| it[0].0)
            .collect_vec();
        let cards = in_parallel(systems, |stages| {
            let memo = Memo::default();
            let runner = Runner {
                memo: Some(&memo),
                ..*self
            };
            let cards = stages.into_iter().map(|(position, stage)| {
                let mut card = runner.card(stage, with_headroom)?;
                self.try_remedies_of(&mut card)?;
                Ok((position, card))
            });
            cards.collect::<Result<Vec<_>, StudyError>>()
        })?;
        let cards = cards.into_iter().flatten().sorted_by_key(|it| it.0);
        Ok(Scorecard {
            title,
            command,
            cards: cards.map(|(_, card)| card).collect(),
        })
    }

    /// Its findings' remedies are untried.
    fn card(&self, stage: &Stage<'_>, with_headroom: bool) -> Result<Card, StudyError> {
        // No fault leaves more room than none, so this bounds the other searches, whichever are asked for.
        let mut ceiling = None;
        if let Some(as_is) = stage.as_is.as_ref().filter(|_| with_headroom) {
            ceiling = Some(self.headroom(as_is, &self.play_today(as_is)?, None)?);
        }
        let rows = in_parallel(&stage.rehearsals, |(drill, rehearsal)| {
            let result = match rehearsal {
                Ok(rehearsal) => {
                    let today = self.play_today(rehearsal)?;
                    let headroom = match &ceiling {
                        Some(known) if *drill == Drill::AS_IS => Some(known.clone()),
                        _ if !with_headroom => None,
                        _ => Some(self.headroom(rehearsal, &today, ceiling.as_ref())?),
                    };
                    Ok(self.drilled(rehearsal, today, headroom)?)
                }
                Err(reason) => Err(*reason),
            };
            Ok::<_, StudyError>(Row { drill, result })
        })?;
        let mut card = Card {
            label: stage.label.clone(),
            premises: stage.premises.clone(),
            rows,
            warnings: stage.warnings.clone(),
        };
        card.warnings.extend(doubts(&card));
        Ok(card)
    }

    fn try_remedies_of(&self, card: &mut Card) -> Result<(), StudyError> {
        in_parallel(&mut card.rows, |row| match &mut row.result {
            Ok(it) if it.verdict != Verdict::Holds => {
                self.try_remedies(std::slice::from_mut(&mut it.variant))
            }
            _ => Ok(()),
        })?;
        Ok(())
    }

    fn drilled(
        &self,
        rehearsal: &Rehearsal<'_>,
        mut today: Played,
        headroom: Option<Headroom>,
    ) -> Result<Drilled, StudyError> {
        let variant = &mut today.variant;
        self.settle_detail(variant)?;
        if today.verdict == Verdict::Collapses && variant.outcome.passed() {
            variant.replay = variant.replay.clone().flag("--check", [stage::ENDS_WELL]);
        }
        Ok(Drilled {
            fault: rehearsal.says.clone(),
            verdict: today.verdict,
            variant: today.variant,
            doubt: today.doubt,
            headroom,
        })
    }
}

impl Workload {
    /// With the runs that these drills take, played so many `times`.
    pub fn drilling(mut self, stages: &[Stage<'_>], times: f64, with_headroom: bool) -> Self {
        let systems = stages
            .iter()
            .unique_by(|it| it.premises.scenario.identity());
        let rehearsals = systems.flat_map(|it| &it.rehearsals);
        for rehearsal in rehearsals.filter_map(|(_, it)| it.as_ref().ok()) {
            let Ok(today) = rehearsal.candidate(1.0, rehearsal.shortest) else {
                continue;
            };
            self.add(&today.scenario, times * self.runs_of(&today.scenario));
            if with_headroom {
                self.add_headroom(rehearsal, &today.scenario);
            }
        }
        self.shortcut = Some(match with_headroom {
            true => "`--no-headroom`, `--only`",
            false => "`--only`",
        });
        self.sets_own_duration = true;
        self
    }
}

fn doubts(card: &Card) -> Vec<String> {
    let of_verdicts = (card.played())
        .filter_map(|(name, it)| Some(format!("the drill `{name}` {}", it.doubt.as_ref()?)));
    let is_cut_short = |it: &Headroom| it.holds.is_cut_short || it.recovers.is_cut_short;
    let cut_short = (card.played())
        .filter(|(_, it)| it.headroom.as_ref().is_some_and(is_cut_short))
        .map(|(name, _)| format!("`{name}`"))
        .join(", ");
    let of_headroom = (!cut_short.is_empty()).then(|| {
        format!("the headroom of {cut_short} may be greater, since more traffic was too costly to simulate")
    });
    let unchecked = (card.played())
        .filter(|(_, it)| it.hides_failures())
        .map(|(name, _)| format!("`{name}`"))
        .join(", ");
    let of_checks = (!unchecked.is_empty()).then(|| {
        format!("requests fail in {unchecked}, which counts as holding only because no check bounds `error_ratio`")
    });
    let holding = card.played().filter(|(_, it)| it.verdict == Verdict::Holds);
    let of_runs = holding.flat_map(|(name, it)| {
        (it.variant.outcome.run_warnings().iter())
            .map(move |text| format!("in the drill `{name}`, {text}"))
    });
    of_verdicts
        .chain(of_checks)
        .chain(of_runs)
        .chain(of_headroom)
        .collect()
}
