//! Why the database was asked: each run's queries by cause, for `causes.csv`, the JSON and the report.

use serde::Serialize;

use super::PageTable;
use super::csv::{Sheet, name};
use super::format::{count, percent};
use crate::study::{Comparison, Variant};

#[derive(Serialize)]
pub(super) struct CauseRow<'a> {
    variant: &'a str,
    run: u32,
    group: Option<&'a str>,
    cause: String,
    event: Option<&'a str>,
    repeat: &'static str,
    queries: u64,
}

/// A run's rows add up to its `db_queries`.
pub(super) fn rows(variant: &Variant) -> Vec<CauseRow<'_>> {
    let (scenario, mut rows) = (&variant.scenario, Vec::new());
    for (trial, run) in variant.outcome.trials.iter().zip(&variant.runs) {
        for (group, figures) in scenario.groups().iter().zip(&run.groups) {
            let mut causes = figures.causes.0.clone();
            causes.sort_unstable();
            rows.extend(
                causes
                    .into_iter()
                    .map(|((cause, repeat), queries)| CauseRow {
                        variant: &variant.label,
                        run: trial.run,
                        group: group.name.as_deref(),
                        cause: cause.reason.name(),
                        event: cause.event.map(|id| scenario.event_name(id)),
                        repeat: repeat.name(),
                        queries,
                    }),
            );
        }
    }
    rows
}

pub(super) fn csv(comparison: &Comparison) -> Vec<u8> {
    let mut sheet = Sheet::new([
        "variant", "run", "group", "cause", "event", "repeat", "queries",
    ]);
    for row in comparison.variants.iter().flat_map(rows) {
        let [group, event] = [row.group, row.event].map(|it| name(it.unwrap_or_default()));
        let (run, queries) = (row.run.to_string(), row.queries.to_string());
        sheet.row([
            name(row.variant),
            run,
            group,
            row.cause,
            event,
            row.repeat.to_owned(),
            queries,
        ]);
    }
    sheet.finish()
}

/// Each variant's worst run, the most queries first. A column that would be empty is left out.
pub(super) fn table(comparison: &Comparison) -> Option<PageTable> {
    let mut lines = vec![
        [
            "variant", "run", "group", "cause", "event", "repeat", "queries", "share",
        ]
        .map(String::from),
    ];
    for variant in &comparison.variants {
        let (mut rows, (run, _)) = (rows(variant), variant.worst_run());
        rows.retain(|row| row.run == run);
        rows.sort_by_key(|row| std::cmp::Reverse(row.queries));
        let all: u64 = rows.iter().map(|row| row.queries).sum();
        lines.extend(rows.into_iter().map(|row| {
            let [group, event] = [row.group, row.event].map(|it| it.unwrap_or_default().to_owned());
            let queries = count(row.queries as f64);
            let share = percent(row.queries as f64 / all as f64);
            [
                row.variant.to_owned(),
                run.to_string(),
                group,
                row.cause,
                event,
                row.repeat.to_owned(),
                queries,
                share,
            ]
        }));
    }
    let used =
        Vec::from_iter((0..8).filter(|&column| lines[1..].iter().any(|it| !it[column].is_empty())));
    let mut lines = lines
        .iter()
        .map(|line| used.iter().map(|&it| line[it].clone()).collect());
    Some(PageTable {
        label_columns: used.len().checked_sub(2)?,
        header: lines.next()?,
        rows: lines.collect(),
    })
}
