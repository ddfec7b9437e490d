//! A sweep of several paths: the first across, and every combination of the others down.

use std::ops::Range;

use itertools::{Itertools, iproduct};

use super::sweep::{Bin, bins, worst};
use crate::report::chart::{
    Align, Chart, Color, Extreme, Font, Panel, Pen, PlotAxis, Readings, Stop, Swatch, extent,
};
use crate::report::format::{self, EMPTY};
use crate::report::metric_table::Figure;
use crate::study::Sweep;

const MOST_COLUMNS: usize = 60;
const MOST_ROWS: usize = 48;
const ROW_HEIGHT: f64 = 26.0;
const GREATEST_HEIGHT: f64 = 560.0;
const BORDER: Pen = Pen::solid(Color::INK, 3.0);
/// Marks a failing cell for readers who cannot see its colour.
const FAILS: &str = "✗";

/// One variant's cells, by column and then by row.
type Cells<'a> = Vec<Vec<Bin<'a>>>;

struct Maps<'a> {
    sweep: &'a Sweep,
    across: PlotAxis,
    down: PlotAxis,
    variants: Vec<Cells<'a>>,
    /// Of one cell, in pixels, at the least.
    cell: (f64, f64),
}

pub(super) fn draw(chart: &mut Chart, sweep: &Sweep, figures: &[Figure]) {
    let values = sweep.plan.axes[0].values.len();
    let columns = chart.columns_of(100.0 + 60.0 * values as f64).min(2);
    let maps = Maps::new(sweep, chart.room() / columns as f64);
    let cell = match maps.bins().any(|bin| bin.0.len() > 1) {
        true => "Each cell shows the worst of several neighbouring points",
        false => "Each cell is the mean over its runs",
    };
    chart.note(&format!("{cell}, and a stronger colour is worse."));
    if sweep.has_checks() {
        let (fails, border) = (format!("fails a check ({FAILS})"), BORDER.with_width(2.2));
        chart.legend(&[
            (Swatch::Fill(color(true, 0.4)), "passes"),
            (Swatch::Fill(color(false, 0.4)), &fails),
            (Swatch::Line(border), "the border between them"),
        ]);
    }
    let panels = figures.iter().flat_map(|&figure| maps.panels(figure));
    chart.grid(panels, columns);
}

fn color(passed: bool, badness: f64) -> Color {
    let hue = if passed { Color::BLUE } else { Color::RED };
    hue.tint(0.12 + 0.88 * badness)
}

impl<'a> Maps<'a> {
    fn new(sweep: &'a Sweep, width: f64) -> Self {
        let first = &sweep.plan.axes[0];
        let points: Vec<Vec<_>> = (0..sweep.plan.variants.len())
            .map(|variant| sweep.points_of(variant).collect())
            .collect();
        let combinations = points[0].len() / first.values.len();
        let columns = bins(first.values.len(), MOST_COLUMNS);
        let rows = bins(combinations, MOST_ROWS);
        let cells = |points: &Vec<&'a _>| {
            let cell = |column: &Range<usize>, row: &Range<usize>| {
                let part = |value| &points[value * combinations..][row.clone()];
                Bin(column.clone().flat_map(part).copied().collect())
            };
            let column = |column| rows.iter().map(|row| cell(column, row)).collect();
            columns.iter().map(column).collect()
        };
        let row_name = |row: &Range<usize>| {
            let values = sweep.plan.values_at(&points[0][row.start].at).skip(1);
            values.map(|value| &value.text).join(", ")
        };
        let names = rows.iter().map(row_name).collect_vec();
        let (_, widest) = extent(names.iter().map(|name| Font::NOTE.width(name)));
        let gutter = (widest + 20.0).min(width / 2.0);
        let mut others = sweep.plan.axes[1..].iter().map(|axis| &axis.path);
        let (path, others) = (&first.path, others.join(",\u{a0}"));
        Self {
            sweep,
            across: PlotAxis::named(columns.iter().map(|it| &first.values[it.start].text))
                .titled(format!("across: {path}; down:\u{a0}{others}")),
            down: PlotAxis::named(names).reversed(),
            variants: points.iter().map(cells).collect(),
            cell: (
                (width - gutter) / columns.len() as f64,
                ROW_HEIGHT.min(GREATEST_HEIGHT / rows.len() as f64),
            ),
        }
    }

    fn bins(&self) -> impl Iterator<Item = &Bin<'a>> {
        self.variants.iter().flatten().flatten()
    }

    /// A map for each variant, all with one scale of colour.
    fn panels(&self, figure: Figure) -> Vec<Panel> {
        let (low, high) = extent(self.bins().map(|bin| bin.mean(figure)));
        let range = match [low, high].map(|value| format::metric(figure.metric, value)) {
            _ if low.is_nan() => "no samples".to_owned(),
            [low, high] if low == high => format!("{low} throughout"),
            [low, high] => format!("{low}\u{a0}to\u{a0}{high}"),
        };
        let note = format!("{}: {range}", figure.metric.meaning().replace('`', ""));
        let badness = |value: f64| match worst(figure.metric) {
            _ if high == low => 0.0,
            // One bad corner is often ten times the rest, which a linear scale would leave all alike.
            Extreme::Highest => ((value - low) / (high - low)).sqrt(),
            Extreme::Lowest => (high - value) / (high - low),
        };
        let variants = self.sweep.plan.variants.iter().zip(&self.variants);
        let panels = variants.map(|(variant, cells)| {
            let heading = match self.variants.len() {
                1 => figure.name(),
                _ => format!("{}: {}", variant.label, figure.name()),
            };
            let height = self.cell.1 * cells[0].len() as f64;
            let mut panel =
                Panel::new(heading, self.across.clone(), self.down.clone(), height).noted(&note);
            self.paint(&mut panel, cells, figure, badness);
            border(&mut panel, cells);
            panel.offer(self.readings(cells, figure));
            panel
        });
        panels.collect()
    }

    fn readings(&self, cells: &Cells, figure: Figure) -> Readings {
        let places = iproduct!(0..cells[0].len(), 0..cells.len());
        let stops = places.map(|(row, column)| Stop {
            at: (column as f64, row as f64),
            name: cells[column][row].name(self.sweep),
            values: vec![cells[column][row].reading(figure)],
            weight: 0.0,
        });
        Readings {
            rows: vec![("mean".to_owned(), Color::BLUE)],
            stops: stops.collect(),
        }
    }

    /// Colours the cells, and writes their values if all of them fit, or else just the failures.
    fn paint(
        &self,
        panel: &mut Panel,
        cells: &Cells,
        figure: Figure,
        badness: impl Fn(f64) -> f64,
    ) {
        let mut texts = Vec::new();
        for (x, column) in (0..).map(f64::from).zip(cells) {
            for (y, bin) in (0..).map(f64::from).zip(column) {
                let (mean, passed) = (bin.mean(figure), bin.passed());
                let (fill, value) = match mean.is_nan() {
                    true => (Color::WASH, EMPTY.to_owned()),
                    false => (
                        color(passed, badness(mean)),
                        format::metric(figure.metric, mean),
                    ),
                };
                panel.bar(y, 0.5, (x - 0.5, x + 0.5), fill);
                let mark = if passed { "" } else { FAILS };
                let marked = format!("{mark} {value}").trim_start().to_owned();
                texts.push(((x, y), fill.contrast(), [marked, mark.to_owned()]));
            }
        }
        let font = Font::SMALL;
        let fits =
            |text: &String| font.width(text) <= self.cell.0 && font.line_height() <= self.cell.1;
        let Some(form) = (0..2).find(|&form| texts.iter().all(|(_, _, forms)| fits(&forms[form])))
        else {
            return;
        };
        for (at, ink, forms) in texts.iter().filter(|(_, _, forms)| !forms[form].is_empty()) {
            panel.text(*at, &forms[form], font.colored(*ink), Align::Center);
        }
    }
}

/// Draws each edge that has a passing cell on one side and a failing one on the other.
fn border(panel: &mut Panel, cells: &Cells) {
    for (column, bins) in cells.iter().enumerate() {
        for (row, bin) in bins.iter().enumerate() {
            let differs =
                |other: Option<&Bin>| other.is_some_and(|other| other.passed() != bin.passed());
            let (x, y) = (column as f64 + 0.5, row as f64 + 0.5);
            if differs(cells.get(column + 1).map(|next| &next[row])) {
                panel.line([(x, y - 1.0), (x, y)], BORDER);
            }
            if differs(bins.get(row + 1)) {
                panel.line([(x - 1.0, y), (x, y)], BORDER);
            }
        }
    }
}
