//! Latency and value age by percentile, on an axis that gives each further nine the same room.

use itertools::Itertools;

use super::{Series, is_nameless};
use crate::metrics::Metric;
use crate::report::chart::{Chart, Measure, Panel, PlotAxis, Readings, Stop};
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
    let heading = "Latency by percentile".to_owned();
    draw(chart, all, &[(heading, curves.collect())]);
}

/// Over all keys, and then for each group that has a budget.
pub(crate) fn age(chart: &mut Chart, all: &[Series]) {
    let whole = all.iter().map(|series| {
        let mut groups = series.scenario.groups().iter();
        let ungrouped = groups.find(|group| group.name.is_none());
        Curve {
            points: &series.detail.age,
            budget: ungrouped.and_then(|group| group.traffic.stale_budget),
            over_budget: series.run.metric(Metric::OverBudgetRatio),
        }
    });
    let heading = "Age of the values served";
    let mut panels = vec![(format!("{heading}, by percentile"), whole.collect())];
    let groups = all.iter().flat_map(|series| series.scenario.groups());
    let budgeted = groups.filter(|group| group.traffic.stale_budget.is_some());
    for name in budgeted.filter_map(|group| group.name.as_deref()).unique() {
        let curve = |series| group_age(series, name).unwrap_or_default();
        let curves = all.iter().map(curve).collect();
        panels.push((format!("{heading}: {name}"), curves));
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
        chart.legend(&super::legend(all, shown));
        let panels = panels.iter().map(|(heading, curves)| {
            let highest = curves.iter().filter_map(Curve::highest).max();
            let y = PlotAxis::up_to(Measure::Seconds, highest.unwrap_or_default().seconds());
            let curves = &curves[band.clone()];
            let mut panel =
                Panel::new(heading, percentile_axis(), y, HEIGHT).noted(over_budget(shown, curves));
            plot(&mut panel, shown, curves);
            panel
        });
        chart.grid(panels, 1);
    }
}

fn over_budget(shown: &[Series], curves: &[Curve]) -> String {
    let mut shares = shown.iter().zip(curves).filter_map(|(series, curve)| {
        let share = format::percent(curve.budget.and(curve.over_budget)?);
        Some(match is_nameless(shown) {
            true => share,
            false => format!("{share}\u{a0}({})", series.short_name),
        })
    });
    match shares.join(", ") {
        shares if shares.is_empty() => shares,
        shares => format!("Older than the budget: {shares}"),
    }
}

fn plot(panel: &mut Panel, shown: &[Series], curves: &[Curve]) {
    for (series, curve) in shown.iter().zip(curves).rev() {
        let point = |&(fraction, value): &(f64, Span)| (place(fraction), value.seconds());
        panel.line(curve.points.iter().map(point), series.pen);
    }
    for budget in curves.iter().filter_map(|curve| curve.budget).unique() {
        panel.limit(budget.seconds(), format!("budget {budget}"));
    }
    if curves.iter().all(|curve| curve.points.is_empty()) {
        panel.name_level(0.0, "no samples");
    }
    panel.offer(readings(shown, curves));
}

fn readings(shown: &[Series], curves: &[Curve]) -> Readings {
    let stops = [0.5, 0.9, 0.99, 0.999, 0.9999, 1.0].map(|fraction| {
        let value = |curve: &Curve| {
            let point = curve.points.iter().find(|point| point.0 >= fraction - 1e-9);
            point.map_or(format::EMPTY.to_owned(), |it| format::duration(it.1))
        };
        let name = match fraction {
            1.0 => "max".to_owned(),
            _ => format!("{} are within", format::percent(fraction)),
        };
        Stop::across(
            place(fraction),
            name,
            curves.iter().map(value).collect(),
            fraction,
        )
    });
    Readings {
        rows: shown.iter().map(Series::row).collect(),
        stops: stops.into(),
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

fn percentile_axis() -> PlotAxis {
    let labels = ["0%", "90%", "99%", "99.9%", "99.99%", "max"].map(String::from);
    PlotAxis::marked(0.0, NINES, (0..).map(f64::from).zip(labels).collect())
}

impl Curve<'_> {
    fn highest(&self) -> Option<Span> {
        self.points.last().map(|point| point.1).max(self.budget)
    }
}
