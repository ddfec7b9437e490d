//! The chapter's figures, a file each. Every number in them comes from a scenario or its run.

mod connections;
mod expiries;
mod flow;
mod hot_key;
mod jitter_range;
mod tiers;
mod words;

use std::iter::chain;

use super::FileSet;
use super::chart::Chart;
use super::csv::{self, Sheet};
use super::lang::Lang;
use crate::metrics::TimelineRow;
use crate::study::{Chapter, Comparison};
use crate::time::Instant;

/// A figure and its data.
pub(crate) struct Plate {
    /// The stem of its two files.
    pub name: &'static str,
    pub title: String,
    svg: String,
    csv: Vec<u8>,
}

impl Plate {
    fn new(name: &'static str, chart: Chart, csv: Vec<u8>) -> Self {
        Self {
            name,
            title: chart.title.clone(),
            svg: chart.finish(),
            csv,
        }
    }
}

pub(crate) fn figures(chapter: &Chapter, lang: Lang) -> [Plate; 6] {
    [
        hot_key::draw(&chapter.hot_key, lang),
        connections::draw(&chapter.connections, lang),
        expiries::draw(&chapter.expiries, lang),
        jitter_range::draw(&chapter.jitter_range, lang),
        flow::draw(&chapter.flow, lang),
        tiers::draw(&chapter.tiers, lang),
    ]
}

pub(crate) fn files(plates: [Plate; 6]) -> FileSet {
    let mut files = FileSet::default();
    for plate in plates {
        files.add(format!("{}.svg", plate.name), plate.svg);
        files.add(format!("{}.csv", plate.name), plate.csv);
    }
    files
}

/// A column of `timeline.csv`, or one made from them.
type CsvColumn = (&'static str, fn(&TimelineRow) -> u64);

const POOL_COLUMNS: [CsvColumn; 3] = [
    ("connections_max", |row| row.connections_max),
    ("queue_max", |row| row.queue_max),
    ("demand_max", |row| row.demand_max),
];

/// The given columns of each variant's timeline, for the seconds in view.
fn timeline_csv(
    comparison: &Comparison,
    seconds: impl std::ops::RangeBounds<f64>,
    columns: &[CsvColumn],
) -> Vec<u8> {
    let all = super::plot::Series::all(comparison);
    let rows = all.iter().flat_map(|series| {
        let steps = series.steps(series.detail.interval);
        steps.map(|(start, _, rows)| (series.name.as_str(), start, &rows[0]))
    });
    let in_view = rows.filter(|(_, start, _)| seconds.contains(&start.seconds()));
    rows_csv(in_view, columns)
}

/// The given columns of some rows, each with its variant and its start.
fn rows_csv<'a>(
    rows: impl Iterator<Item = (&'a str, Instant, &'a TimelineRow)>,
    columns: &[CsvColumn],
) -> Vec<u8> {
    let names = columns.iter().map(|column| column.0);
    let mut sheet = Sheet::new(chain(["variant", "time_s"], names));
    for (variant, start, row) in rows {
        let labels = [csv::name(variant), start.seconds().to_string()];
        let cells = columns.iter().map(|(_, of)| of(row).to_string());
        sheet.row(chain(labels, cells));
    }
    sheet.finish()
}
