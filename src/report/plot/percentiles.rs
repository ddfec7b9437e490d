//! Latency and value age by percentile, on an axis that gives each further nine the same room.

use indexmap::IndexSet;

use super::Series;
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
}

pub(crate) fn latency(chart: &mut Chart, all: &[Series]) {
    let curves = all.iter().map(|series| Curve {
        points: &series.detail.latency,
        budget: None,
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
    let mut groups = series
        .scenario
        .groups()
        .iter()
        .zip(&series.detail.age_by_group);
    let (group, points) = groups.find(|(group, _)| group.name.as_deref() == Some(name))?;
    Some(Curve {
        points,
        budget: group.traffic.stale_budget,
    })
}

/// Each of `panels` is a heading and a curve for each series.
fn draw(chart: &mut Chart, all: &[Series], panels: &[(String, Vec<Curve>)]) {
    for band in super::bands(all.len()) {
        let shown = &all[band.clone()];
        chart.legend(&super::legend(
            shown
                .iter()
                .map(|series| (series.pen, series.name.as_str())),
        ));
        let panels = panels.iter().map(|(heading, curves)| {
            let highest = curves
                .iter()
                .filter_map(Curve::highest)
                .max()
                .unwrap_or_default();
            let y = Axis::up_to(Measure::Seconds, highest.seconds());
            let mut panel = Panel::new(heading, percentile_axis(), y, HEIGHT);
            plot(&mut panel, shown, &curves[band.clone()]);
            panel
        });
        chart.grid(&panels.collect::<Vec<_>>(), 1);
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
        panel.limit(
            budget.seconds(),
            format!("budget {}", format::duration(budget)),
        );
    }
    if curves.iter().all(|curve| curve.points.is_empty()) {
        panel.name_level(0.0, "no samples");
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
            .map(|&(fraction, value)| (-(1.0 - fraction).log10(), value.seconds()))
            .collect()
    }
}
