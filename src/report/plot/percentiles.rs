//! Latency and value age by percentile, on an axis that gives each further nine the same room.

use indexmap::IndexSet;

use super::{Series, is_nameless};
use crate::metrics::Metric;
use crate::report::chart::{Axis, Chart, Measure, Panel, Point};
use crate::report::format;
use crate::time::Span;

/// Where the greatest value goes: one step past 99.99%.
const NINES: f64 = 5.0;
const HEIGHT: f64 = 150.0;

/// One variant's percentiles and the budget that they are held against.
#[derive(Clone, Copy, Default)]
struct Curve<'a> {
    points: &'a [(f64, Span)],
    budget: Option<Span>,
    /// The share of values that were older than the budget.
    over_budget: Option<f64>,
}

pub(crate) fn latency(chart: &mut Chart, all: &[Series]) {
    let curves = all.iter().map(|series| Curve {
        points: &series.detail.latency,
        ..Curve::default()
    });
    draw(
        chart,
        all,
        &[("Latency by percentile".to_owned(), curves.collect())],
    );
}

/// Over all keys, and then for each group that has a budget.
pub(crate) fn age(chart: &mut Chart, all: &[Series]) {
    let whole = all.iter().map(|series| {
        let ungrouped = series
            .scenario
            .groups()
            .iter()
            .find(|group| group.name.is_none());
        Curve {
            points: &series.detail.age,
            budget: ungrouped.and_then(|group| group.traffic.stale_budget),
            over_budget: series.run.metric(Metric::OverBudgetRatio),
        }
    });
    let mut panels = vec![(
        "Age of the values served, by percentile".to_owned(),
        whole.collect(),
    )];
    let groups = all.iter().flat_map(|series| series.scenario.groups());
    let budgeted = groups.filter(|group| group.traffic.stale_budget.is_some());
    for name in budgeted
        .filter_map(|group| group.name.as_deref())
        .collect::<IndexSet<_>>()
    {
        let curves = all
            .iter()
            .map(|series| group_age(series, name).unwrap_or_default());
        panels.push((
            format!("Age of the values served: {name}"),
            curves.collect(),
        ));
    }
    draw(chart, all, &panels);
}

fn group_age<'a>(series: &Series<'a>, name: &str) -> Option<Curve<'a>> {
    let groups = series.scenario.groups();
    let index = groups
        .iter()
        .position(|group| group.name.as_deref() == Some(name))?;
    Some(Curve {
        points: series.detail.age_by_group.get(index)?,
        budget: groups[index].traffic.stale_budget,
        over_budget: series.run.groups[index].metrics[Metric::OverBudgetRatio],
    })
}

/// Each of `panels` is a heading and a curve for each series.
fn draw(chart: &mut Chart, all: &[Series], panels: &[(String, Vec<Curve>)]) {
    for band in super::bands(all.len()) {
        let shown = &all[band.clone()];
        if !is_nameless(all) {
            let lines = shown
                .iter()
                .map(|series| (series.pen, series.name.as_str()));
            chart.legend(&super::legend(lines));
        }
        let panels = panels.iter().map(|(heading, curves)| {
            let highest = curves
                .iter()
                .filter_map(Curve::highest)
                .max()
                .unwrap_or_default();
            let y = Axis::up_to(Measure::Seconds, highest.seconds());
            let curves = &curves[band.clone()];
            let mut panel =
                Panel::new(heading, percentile_axis(), y, HEIGHT).noted(over_budget(shown, curves));
            plot(&mut panel, shown, curves);
            panel
        });
        chart.grid(&panels.collect::<Vec<_>>(), 1);
    }
}

fn over_budget(shown: &[Series], curves: &[Curve]) -> String {
    let shares = shown.iter().zip(curves).filter_map(|(series, curve)| {
        let share = format::percent(curve.budget.and(curve.over_budget)?);
        Some(match is_nameless(shown) {
            true => share,
            false => format!("{share}\u{a0}({})", series.short_name),
        })
    });
    match shares.collect::<Vec<_>>().join(", ") {
        shares if shares.is_empty() => shares,
        shares => format!("Older than the budget: {shares}"),
    }
}

fn plot(panel: &mut Panel, shown: &[Series], curves: &[Curve]) {
    for (series, curve) in shown.iter().zip(curves).rev() {
        panel.line(curve.line(), series.pen);
    }
    for budget in curves
        .iter()
        .filter_map(|curve| curve.budget)
        .collect::<IndexSet<_>>()
    {
        panel.limit(budget.seconds(), format!("budget {budget}"));
    }
    if curves.iter().all(|curve| curve.points.is_empty()) {
        panel.name_level(0.0, "no samples");
    }
}

/// A step for each nine, but the last step holds all the nines that are left.
fn place(fraction: f64) -> f64 {
    let nines = -(1.0 - fraction).log10();
    match nines - (NINES - 1.0) {
        ..=0.0 => nines,
        beyond => NINES - (-beyond).exp(),
    }
}

fn percentile_axis() -> Axis {
    let marks = [
        (0.0, "0%"),
        (1.0, "90%"),
        (2.0, "99%"),
        (3.0, "99.9%"),
        (4.0, "99.99%"),
        (NINES, "max"),
    ];
    Axis::marked(
        0.0,
        NINES,
        marks.map(|(at, label)| (at, label.to_owned())).into(),
    )
}

impl Curve<'_> {
    fn highest(&self) -> Option<Span> {
        self.points
            .last()
            .map(|&(_, greatest)| greatest)
            .max(self.budget)
    }

    fn line(&self) -> Vec<Point> {
        let points = self.points.iter();
        points
            .map(|&(fraction, value)| (place(fraction), value.seconds()))
            .collect()
    }
}
