//! The remedies side by side: what each achieves, and what it costs.

use indexmap::IndexSet;

use super::words;
use crate::metrics::Metric;
use crate::report::format::{self, EMPTY, counted};
use crate::report::metric_table::Figure;
use crate::report::{PageTable, checks};
use crate::study::{Advice, Variant};

pub(super) fn legend(advice: &Advice) -> String {
    let runs = counted(advice.base().runs.len() as f64, "run");
    let dropped = match advice.remedies.iter().any(|it| it.is_dropped) {
        true => format!(
            "; one that was dropped made only run {}, the worst of base",
            advice.base().worst_run().0
        ),
        false => String::new(),
    };
    format!(
        "Remedies, ranked by checks, then harm to users, then peak demand (means of {runs}{dropped}):"
    )
}

pub(super) fn ranking(advice: &Advice) -> PageTable {
    let base = advice.base();
    let has_checks = !base.outcome.checks.is_empty();
    let usual = [
        Metric::Failed,
        Metric::WorstLatencyP99Ms,
        Metric::PeakDemand,
        Metric::PeakQueue,
    ]
    .map(Figure::whole);
    let figures = usual.into_iter().chain(Figure::checked_in(&base.outcome));
    let figures: IndexSet<_> = figures.collect();
    let effects = advice.ranked().map(|(variant, remedy)| {
        let mark = remedy.excess.map_or("", |_| ", over budget");
        let dropped = if remedy.is_dropped { ", dropped" } else { "" };
        (
            variant,
            format!("{}{dropped}{mark}", words::effect(remedy.effect)),
        )
    });
    let rows = std::iter::once((base, EMPTY.to_owned())).chain(effects);
    let rows = rows.map(|(variant, effect)| {
        let mut row = vec![variant.label.clone(), effect];
        row.extend(has_checks.then(|| checks::in_brief(&variant.outcome)));
        row.extend(figures.iter().map(|&figure| cell(variant, figure)));
        row
    });
    let header = ["remedy", "effect"]
        .into_iter()
        .chain(has_checks.then_some("checks"));
    let header = header
        .map(String::from)
        .chain(figures.iter().map(|it| it.name()));
    PageTable {
        header: header.collect(),
        rows: rows.collect(),
        label_columns: 1,
    }
}

pub(super) fn prices(advice: &Advice) -> PageTable {
    let figures = [
        Metric::AgeMaxS,
        Metric::DbQueries,
        Metric::LatencyP99Ms,
        Metric::LatencyMaxMs,
    ]
    .map(Figure::whole);
    let rows = advice.comparison.variants.iter().map(|variant| {
        let cells = figures.map(|figure| cell(variant, figure));
        std::iter::once(variant.label.clone())
            .chain(cells)
            .collect()
    });
    PageTable {
        header: std::iter::once("price".to_owned())
            .chain(figures.map(Figure::name))
            .collect(),
        rows: rows.collect(),
        label_columns: 1,
    }
}

pub(super) fn cell(variant: &Variant, figure: Figure<'_>) -> String {
    let stats = variant.outcome.group_stats(figure.group, figure.metric);
    stats.map_or(EMPTY.to_owned(), |it| {
        format::metric(figure.metric, it.mean)
    })
}
