//! Tries the known remedies on one scenario, and ranks them.

mod ladder;
mod search;
mod standing;

use search::{Ranking, Search, Tried};
use standing::Standing;

use super::findings::{Excess, excesses};
use super::{CommandLine, Comparison, Runner, StudyError, Subject, Variant};
use crate::metrics::Status;
use crate::scenario::Override;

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
}

/// What a remedy must achieve to be enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Nothing,
    /// The run ends before its start batch has expired, so nothing can be judged.
    LongerRun,
    PassChecks,
    /// No check fails, but loads wait or requests fail.
    Calm,
}

#[derive(Debug)]
pub(crate) struct Remedy {
    pub settings: Vec<Override>,
    /// The lines of a variant that gives the same results.
    pub toml: Vec<String>,
    pub effect: Effect,
    /// The group that goes furthest past its staleness budget, if any does.
    pub excess: Option<Excess>,
    /// Whether some group goes further past its budget than without the remedy.
    pub breaks_budget: bool,
    /// A pair, one half of which is enough.
    pub is_more_than_needed: bool,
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
    /// and one change before two.
    pub fn best(&self) -> Option<(&Variant, &Remedy)> {
        let useful = self.ranked().filter(|(_, it)| it.effect <= Effect::Helps);
        useful.min_by_key(|(_, it)| (it.effect, it.breaks_budget, it.is_more_than_needed))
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
        let mut candidate = subject.candidate(&[])?;
        candidate.label = "base".to_owned();
        self.expect_runs(self.numbers(&candidate.scenario).len());
        let base = self.run_variant(candidate)?;
        let need = need(&base);
        let search = Search::new(*self, subject, &base, need);
        let Ranking { tried, idle_pair } = match need {
            Need::Nothing | Need::LongerRun => Ranking::default(),
            Need::PassChecks | Need::Calm => search.ranking()?,
        };
        let remedies = tried.iter().map(|it| remedy(subject, &base, it));
        let remedies = remedies.collect::<Result<_, _>>()?;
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
        })
    }
}

fn need(base: &Variant) -> Need {
    match Standing::of(base, base) {
        _ if base.outcome.status() == Status::Short || base.scenario.is_short() => Need::LongerRun,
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
        effect: tried.effect,
        excess: new.or(after.first()).copied(),
        breaks_budget: new.is_some(),
        is_more_than_needed: tried.is_more_than_needed,
    })
}
