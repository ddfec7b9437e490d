//! Tries the known remedies on one scenario, and ranks them.

mod ladder;
mod search;
mod standing;

use search::{Ranking, Search, Tried};
use standing::Standing;

use super::findings::{Excess, excesses};
use super::harm::is_all_but_gone;
use super::screening::Memo;
use super::{CommandLine, Comparison, Runner, StudyError, Subject, Variant, Workload, cure};
use crate::scenario::{Override, Scenario};
use crate::time::Span;

/// A run that is too short to judge the remedies by is lengthened so often, and at most so many fold.
const MOST_EXTENSIONS: u32 = 3;
const LONGEST_EXTENSION: f64 = 100.0;
const USUAL_REMEDIES: usize = 8;

#[derive(Debug)]
pub(crate) struct Advice {
    /// The scenario as given, then each of `remedies`.
    pub comparison: Comparison,
    /// The variant that was advised on, if the file declares any.
    pub variant: Option<String>,
    pub need: Need,
    /// In rank order.
    pub remedies: Vec<Remedy>,
    /// The best pair, if it did no better than a single remedy and is not among them.
    pub idle_pair: Option<String>,
    /// The `duration` that it took to judge the remedies, if the given one was too short.
    pub ran_for: Option<Span>,
}

/// What a remedy must achieve to be enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Nothing,
    /// The run ends before any trouble, so nothing can be judged.
    LongerRun,
    PassChecks,
    /// No check fails, but something queues or requests fail.
    Calm,
}

#[derive(Debug)]
pub(crate) struct Remedy {
    pub settings: Vec<Override>,
    /// The lines of a variant that gives the same results.
    pub toml: Vec<String>,
    pub kind: Kind,
    pub effect: Effect,
    /// The group that goes furthest past its staleness budget, if any does.
    pub excess: Option<Excess>,
    /// Whether some group goes further past its budget than without the remedy.
    pub breaks_budget: bool,
    /// A pair, one half of which is enough.
    pub is_more_than_needed: bool,
    /// It did worse with the fault at another time, and is ranked by that.
    pub dodges_fault: bool,
    /// It did no good in the run that was worst without it, and made no other.
    pub is_dropped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Setting,
    Pair,
    /// More connections, workers or cores.
    Room,
}

/// Against the scenario as given, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Enough,
    Helps,
    NoRelief,
    Worse,
}

impl Advice {
    pub fn base(&self) -> &Variant {
        &self.comparison.variants[0]
    }

    pub fn ranked(&self) -> impl Iterator<Item = (&Variant, &Remedy)> + Clone {
        self.comparison.variants[1..].iter().zip(&self.remedies)
    }

    /// The first remedy that is enough, or else helps. One that keeps the budget goes first,
    /// and one change before two. Where no check asks for more, one setting that spares the users goes
    /// before a pair, and one that spares nine in ten of them before more hardware.
    pub fn best(&self) -> Option<(&Variant, &Remedy)> {
        let useful = self.ranked().filter(|(_, it)| it.effect <= Effect::Helps);
        let best = (useful.clone())
            .min_by_key(|(_, it)| (it.effect, it.breaks_budget, it.is_more_than_needed))?;
        let before = self.base().failed_requests();
        let is_simpler = |(variant, remedy): &(&Variant, &Remedy)| {
            let failed = variant.failed_requests();
            let spares = match best.1.kind {
                Kind::Setting => false,
                Kind::Pair => is_all_but_gone(failed, before),
                Kind::Room => before >= 10.0 && failed <= before / 10.0,
            };
            spares && remedy.kind == Kind::Setting && !remedy.breaks_budget && !remedy.dodges_fault
        };
        let simpler = useful.filter(is_simpler).find(|_| self.need == Need::Calm);
        simpler.or(Some(best))
    }

    /// The variant that decides the exit status: the best remedy if the checks call for one.
    pub fn answer(&self) -> &Variant {
        let best = self.best().filter(|_| self.need == Need::PassChecks);
        best.map_or(self.base(), |(variant, _)| variant)
    }
}

impl Runner<'_> {
    pub fn advise(
        &self,
        subject: &Subject<'_>,
        command: CommandLine,
    ) -> Result<Advice, StudyError> {
        let memo = Memo::default();
        let runner = Runner {
            memo: Some(&memo),
            ..*self
        };
        runner.search_for_advice(subject, command)
    }

    fn search_for_advice(
        &self,
        subject: &Subject<'_>,
        command: CommandLine,
    ) -> Result<Advice, StudyError> {
        let (mut subject, mut base) = (subject.clone(), self.run_base(subject)?);
        let (given, mut rounds) = (base.scenario.duration, 1..=MOST_EXTENSIONS);
        let (need, Ranking { tried, idle_pair }) = loop {
            let need = need(&base);
            let is_affordable = |it: &Span| *it <= given.scaled(LONGEST_EXTENSION);
            let mut longer = base.unplayed().map(|it| it.needs).filter(is_affordable);
            let mut ranking = Ranking::default();
            if matches!(need, Need::Nothing | Need::LongerRun) {
                break (need, ranking);
            }
            if longer.is_none() || rounds.is_empty() {
                self.try_remedies(std::slice::from_mut(&mut base))?;
                let search = Search::new(*self, &subject, &base, need);
                ranking = search.ranking()?;
                let is_open = ranking.tried.iter().all(|it| it.effect != Effect::Enough);
                let needed = search.needed.into_inner().expect("no holder panics");
                longer = needed
                    .into_iter()
                    .filter(is_affordable)
                    .max()
                    .filter(|_| is_open);
            }
            match longer.zip(rounds.next()) {
                Some((duration, _)) => subject = subject.lasting(duration + Span::SECOND),
                None => break (need, ranking),
            }
            base = self.run_base(&subject)?;
        };
        let subject = &subject;
        let ran_for = Some(base.scenario.duration).filter(|&it| it != given);
        let remedies = tried.iter().map(|it| remedy(subject, &base, it));
        let remedies = remedies.collect::<Result<_, _>>()?;
        let fair = tried
            .iter()
            .filter(|it| it.effect != Effect::Worse && !it.dodges_fault);
        let ranked = Vec::from_iter(fair.map(|it| (&it.variant, &it.settings[..])));
        base.findings = cure::adopt(&base, &ranked);
        if matches!(need, Need::Nothing | Need::LongerRun) {
            self.try_remedies(std::slice::from_mut(&mut base))?;
        }
        let title = base.scenario.title.clone();
        let variants = std::iter::once(base).chain(tried.into_iter().map(|it| it.variant));
        Ok(Advice {
            comparison: Comparison {
                title,
                command,
                variants: variants.collect(),
            },
            variant: (subject.file.declares_variants()).then(|| subject.variant.to_owned()),
            need,
            remedies,
            idle_pair,
            ran_for,
        })
    }

    fn run_base(&self, subject: &Subject<'_>) -> Result<Variant, StudyError> {
        let mut candidate = subject.candidate(&[])?;
        candidate.label = "base".to_owned();
        let runs = expected_runs(self.numbers(&candidate.scenario).len() as f64);
        self.progress
            .expect(runs * self.seconds(&candidate.scenario));
        Ok(self.run_variant(candidate)?)
    }
}

impl Workload {
    /// With the runs that advising on a scenario takes if it needs a remedy.
    pub fn advising(mut self, scenario: &Scenario) -> Self {
        self.add(scenario, expected_runs(self.runs_of(scenario)));
        self
    }
}

/// For a scenario with so many `runs` of its own.
fn expected_runs(runs: f64) -> f64 {
    runs + search::expected_runs(USUAL_REMEDIES, runs)
}

fn need(base: &Variant) -> Need {
    match Standing::of(base, base) {
        standing if base.unplayed().is_some() && !standing.shows_trouble() => Need::LongerRun,
        standing if !standing.meets(Need::PassChecks) => Need::PassChecks,
        standing if !standing.meets(Need::Calm) => Need::Calm,
        _ => Need::Nothing,
    }
}

fn remedy(subject: &Subject<'_>, base: &Variant, tried: &Tried) -> Result<Remedy, StudyError> {
    let (before, after) = (excesses(base), excesses(&tried.variant));
    let is_new = |excess: &&Excess| {
        let old = before.iter().find(|old| old.group == excess.group);
        old.is_none_or(|old| excess.age > old.age.scaled(1.01) || excess.share > 1.1 * old.share)
    };
    let new = after.iter().find(is_new);
    let overrides = [&subject.before_vary[..], &tried.settings].concat();
    Ok(Remedy {
        toml: (subject.file).variant_toml(&tried.variant.label, subject.variant, &overrides)?,
        settings: tried.settings.clone(),
        kind: match &*tried.variant.label {
            label if label.split('+').any(|it| ladder::ROOM.contains(&it)) => Kind::Room,
            label if label.contains('+') => Kind::Pair,
            _ => Kind::Setting,
        },
        effect: tried.effect,
        excess: new.or(after.first()).copied(),
        breaks_budget: new.is_some(),
        is_more_than_needed: tried.is_more_than_needed,
        dodges_fault: tried.dodges_fault,
        is_dropped: tried.variant.runs.len() < base.runs.len(),
    })
}
