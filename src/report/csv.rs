//! The result files that programs and spreadsheets read. Figures are exact.

use std::fmt::{Display, Write};

use crate::fact::Reason;
use crate::metrics::{Detail, Metric, Metrics};
use crate::study::{Comparison, Outcome, Trial, Variant};

/// A CSV file in memory.
pub(super) struct Sheet(csv::Writer<Vec<u8>>);

impl Sheet {
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sheet = Self(csv::Writer::from_writer(Vec::new()));
        sheet.row(header.into_iter().map(name));
        sheet
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let written = self.0.write_record(cells);
        written.expect("every row is as long as the header");
    }

    /// The same with no allocation for each cell, for a long sheet.
    fn display_row<'a>(&mut self, cells: impl Iterator<Item = &'a dyn Display>) {
        let mut text = String::new();
        for cell in cells {
            text.clear();
            write!(text, "{cell}").expect("writing to memory cannot fail");
            self.0.write_field(&text).expect("nor can this");
        }
        self.row([]);
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.into_inner().expect("writing to memory cannot fail")
    }
}

/// A name or title, which a spreadsheet must not take for a formula.
pub(super) fn name(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    format!("{guard}{text}")
}

/// The value of a setting. One such as `-10%..0%` looks like a formula but can call nothing.
pub(super) fn setting(path: &str, value: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "%.+-±_ ".contains(character);
    if path != "title" && value.chars().all(is_plain) {
        return value.to_owned();
    }
    name(value)
}

pub(super) fn figure(value: Option<f64>) -> String {
    // Adding zero turns -0 into 0.
    value.map_or_else(String::new, |value| (value + 0.0).to_string())
}

/// The columns of `runs.csv`.
pub(super) fn run_columns<'a>() -> impl Iterator<Item = &'a str> {
    let metrics = Metric::ALL.iter().map(|metric| metric.name());
    ["variant", "run", "status"].into_iter().chain(metrics)
}

pub(super) fn run_cells(variant: &str, trial: &Trial) -> impl Iterator<Item = String> {
    let status = trial.status.name().to_owned();
    let figures = figures(&trial.metrics, Metric::ALL);
    [name(variant), trial.run.to_string(), status]
        .into_iter()
        .chain(figures)
}

fn figures(metrics: &Metrics, columns: &[Metric]) -> impl Iterator<Item = String> {
    columns.iter().map(|&metric| figure(metrics[metric]))
}

fn trials(comparison: &Comparison) -> impl Iterator<Item = (&str, &Trial)> {
    comparison.variants.iter().flat_map(|variant| {
        let trials = variant.outcome.trials.iter();
        trials.map(|trial| (variant.label.as_str(), trial))
    })
}

pub(super) fn runs(comparison: &Comparison) -> Vec<u8> {
    let mut sheet = Sheet::new(run_columns());
    for (variant, trial) in trials(comparison) {
        sheet.row(run_cells(variant, trial));
    }
    sheet.finish()
}

/// `None` if no variant has groups.
pub(super) fn groups(comparison: &Comparison) -> Option<Vec<u8>> {
    trials(comparison).find(|(_, trial)| !trial.groups.is_empty())?;
    let mut columns = Metric::ALL.to_vec();
    columns.retain(|metric| metric.is_per_group());
    let names = columns.iter().map(|metric| metric.name());
    let mut sheet = Sheet::new(
        ["variant", "group", "run", "status"]
            .into_iter()
            .chain(names),
    );
    for (variant, trial) in trials(comparison) {
        for group in &trial.groups {
            let (run, status) = (trial.run.to_string(), trial.status.name().to_owned());
            let labels = [name(variant), name(&group.name), run, status];
            sheet.row(labels.into_iter().chain(figures(&group.metrics, &columns)));
        }
    }
    Some(sheet.finish())
}

pub(super) const SUMMARY_COLUMNS: [&str; 5] = ["mean", "min", "max", "ci95_low", "ci95_high"];

pub(super) fn summary_figures(outcome: &Outcome, metric: Metric) -> [Option<f64>; 5] {
    let Some(stats) = outcome.stats(metric) else {
        return [None; 5];
    };
    let (low, high) = stats.ci95().unzip();
    [
        Some(stats.mean),
        Some(stats.min),
        Some(stats.max),
        low,
        high,
    ]
}

pub(super) fn summary(comparison: &Comparison) -> Vec<u8> {
    let mut sheet = Sheet::new(["variant", "metric"].into_iter().chain(SUMMARY_COLUMNS));
    for variant in &comparison.variants {
        for &metric in Metric::ALL {
            let labels = [name(&variant.label), metric.name().to_owned()];
            let figures = summary_figures(&variant.outcome, metric).map(figure);
            sheet.row(labels.into_iter().chain(figures));
        }
    }
    sheet.finish()
}

/// Of each variant's first run, and of its worst.
pub(super) fn timelines(comparison: &Comparison) -> [Vec<u8>; 2] {
    let first = timeline(comparison, Variant::first_detail);
    let is_first = |it: &Variant| it.worst_run().0 == it.first_detail().0;
    let worst = match comparison.variants.iter().all(is_first) {
        true => first.clone(),
        false => timeline(comparison, |it| (it.worst_run().0, it.detail())),
    };
    [first, worst]
}

fn timeline(comparison: &Comparison, run_of: fn(&Variant) -> (u32, &Detail)) -> Vec<u8> {
    let causes = Reason::ALL.map(|reason| format!("queries_{}", reason.name()));
    let columns = [
        "variant",
        "time_s",
        "requests",
        "hits",
        "failed",
        "expiries",
        "db_queries",
        "connections_mean",
        "connections_max",
        "queue_max",
        "demand_max",
        "workers_max",
        "backlog_max",
        "run",
    ];
    let mut sheet = Sheet::new(columns.into_iter().chain(causes.iter().map(String::as_str)));
    for variant in &comparison.variants {
        let (run, detail) = run_of(variant);
        let label = name(&variant.label);
        for (index, row) in detail.timeline.iter().enumerate() {
            let cells: [&dyn Display; 14] = [
                &label,
                &detail.interval.scaled(index as f64).seconds(),
                &row.requests,
                &row.hits,
                &row.failed,
                &row.expiries,
                &row.db_queries(),
                &figure(Some(row.connections_mean)),
                &row.connections_max,
                &row.queue_max,
                &row.demand_max,
                &row.workers_max,
                &row.backlog_max,
                &run,
            ];
            let queries = row.queries_by_reason.iter().map(|it| it as &dyn Display);
            sheet.display_row(cells.into_iter().chain(queries));
        }
    }
    sheet.finish()
}
