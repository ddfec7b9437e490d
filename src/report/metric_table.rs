//! Tables of the metrics that always matter, those that moved and those that were checked.

use indexmap::IndexSet;

use super::format::{self, EMPTY};
use super::{PageTable, checks};
use crate::metrics::{Metric, Status};
use crate::study::{Comparison, Outcome};

const ALWAYS: &[Metric] = &[
    Metric::PeakConnections,
    Metric::PeakQueue,
    Metric::PeakDemand,
    Metric::SaturatedS,
    Metric::PeakDbQps,
    Metric::DbQueries,
    Metric::DbDuplicates,
    Metric::Requests,
    Metric::HitRatio,
    Metric::LatencyP99Ms,
    Metric::LatencyMaxMs,
    Metric::AgeP99S,
    Metric::AgeMaxS,
];

const ONCE_ABOVE_ZERO: &[Metric] = &[
    Metric::PeakBacklog,
    Metric::ErrorRatio,
    Metric::Rejected,
    Metric::CacheErrors,
    Metric::Retries,
    Metric::Coalesced,
    Metric::Rescued,
    Metric::RefreshFailures,
    Metric::EdgeHitRatio,
    Metric::LocalHitRatio,
    Metric::StaleRatio,
    Metric::OutdatedRatio,
    Metric::OverBudgetRatio,
    Metric::Evictions,
    Metric::PeakCacheCpu,
];

const OF_EACH_GROUP: &[Metric] = &[Metric::HitRatio, Metric::AgeMaxS];

/// A metric of one group, or else of the whole run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Figure<'a> {
    pub group: Option<&'a str>,
    pub metric: Metric,
}

impl<'a> Figure<'a> {
    pub fn whole(metric: Metric) -> Self {
        let group = None;
        Self { group, metric }
    }

    pub fn checked_in(outcome: &'a Outcome) -> impl Iterator<Item = Self> {
        outcome.checks.iter().map(|check| Self {
            group: check.group.as_deref(),
            metric: check.metric,
        })
    }

    /// What a sweep shows: all that was checked, then the usual gain and price.
    pub fn of_sweep(outcomes: impl Iterator<Item = &'a Outcome>) -> Vec<Self> {
        let usual = [Metric::PeakDemand, Metric::HitRatio, Metric::AgeP99S].map(Self::whole);
        let figures: IndexSet<_> = outcomes.flat_map(Self::checked_in).chain(usual).collect();
        Vec::from_iter(figures)
    }

    /// As `--check` spells it.
    pub fn name(self) -> String {
        match self.group {
            Some(group) => format!("{group}.{}", self.metric.name()),
            None => self.metric.name().to_owned(),
        }
    }

    pub fn mean(self, outcome: &Outcome) -> Option<f64> {
        Some(outcome.group_stats(self.group, self.metric)?.mean)
    }

    pub fn cell(self, outcome: &Outcome) -> String {
        let Some(stats) = outcome.group_stats(self.group, self.metric) else {
            return EMPTY.to_owned();
        };
        let spread = format::spread(self.metric, &stats);
        match outcome.trials.len() - stats.count {
            0 => spread,
            empty => format!("{spread}, empty in {empty}"),
        }
    }
}

/// A row for each metric and a column for each variant.
pub(crate) fn side_by_side(comparison: &Comparison) -> PageTable {
    let has_workers = comparison
        .variants
        .iter()
        .any(|it| it.scenario.models_the_application());
    let outcomes: Vec<&Outcome> = comparison.variants.iter().map(|it| &it.outcome).collect();
    let row = |name: String, cell: &dyn Fn(&Outcome) -> String| {
        let cells = outcomes.iter().map(|outcome| cell(outcome));
        std::iter::once(name).chain(cells).collect()
    };
    let mut rows = Vec::new();
    if outcomes.iter().any(|it| it.status() != Status::Ok) {
        rows.push(row("status".to_owned(), &|it| {
            it.status().name().to_owned()
        }));
    }
    for figure in worth_showing(&outcomes, has_workers) {
        rows.push(row(figure.name(), &|outcome| figure.cell(outcome)));
    }
    let labels = comparison.variants.iter().map(|it| it.label.clone());
    PageTable {
        header: std::iter::once(legend(&outcomes)).chain(labels).collect(),
        rows,
        label_columns: 1,
    }
}

/// A row for each outcome, under its labels: the verdict, what was checked, and the price.
pub(super) fn one_per_row(header: Vec<String>, rows: Vec<(Vec<String>, &Outcome)>) -> PageTable {
    let figures = Figure::of_sweep(rows.iter().map(|&(_, outcome)| outcome));
    let label_columns = header.len();
    let names = figures.iter().map(|figure| figure.name());
    let rows = rows.into_iter().map(|(mut row, outcome)| {
        row.push(checks::in_brief(outcome));
        row.extend(figures.iter().map(|figure| figure.cell(outcome)));
        row
    });
    PageTable {
        header: header
            .into_iter()
            .chain(["result".to_owned()])
            .chain(names)
            .collect(),
        rows: rows.collect(),
        label_columns,
    }
}

/// What the cells hold.
pub(super) fn legend(outcomes: &[&Outcome]) -> String {
    let first = &outcomes[0].trials;
    match first.as_slice() {
        _ if outcomes.iter().any(|it| it.trials.len() != first.len()) => "mean (range)".to_owned(),
        [only] => format!("run {}", only.run),
        _ => format!("mean (range) of {} runs", first.len()),
    }
}

pub(super) fn worth_showing<'a>(
    outcomes: &[&'a Outcome],
    has_workers: bool,
) -> IndexSet<Figure<'a>> {
    let moved = |metric: &&Metric| {
        let mut stats = outcomes.iter().filter_map(|it| it.stats(**metric));
        stats.any(|stats| stats.max > 0.0)
    };
    let shown = ALWAYS
        .iter()
        .chain(has_workers.then_some(&Metric::PeakWorkers))
        .chain(ONCE_ABOVE_ZERO.iter().filter(moved));
    let mut figures: IndexSet<_> = shown.copied().map(Figure::whole).collect();
    if figures.contains(&Figure::whole(Metric::ErrorRatio)) {
        figures.extend([Metric::WorstErrorRatio, Metric::RecoveryS].map(Figure::whole));
    }
    let mean = |outcome: &Outcome, metric| outcome.stats(metric).map_or(0.0, |it| it.mean);
    if outcomes
        .iter()
        .any(|it| mean(it, Metric::Pending) > 0.01 * mean(it, Metric::Requests))
    {
        figures.insert(Figure::whole(Metric::Pending));
    }
    for group in outcomes.iter().flat_map(|it| &it.trials[0].groups) {
        let group = Some(group.name.as_str());
        figures.extend(OF_EACH_GROUP.iter().map(|&metric| Figure { group, metric }));
    }
    figures.extend(outcomes.iter().flat_map(|it| Figure::checked_in(it)));
    figures
}
