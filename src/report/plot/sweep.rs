//! A sweep's metrics against its values: lines for one path, heat maps for more.

use std::ops::Range;

use super::{heat_map, sweep_lines};
use crate::metrics::Metric;
use crate::report::chart::{Chart, Extreme};
use crate::report::format::{count, counted};
use crate::report::lang::Lang;
use crate::report::metric_table::Figure;
use crate::report::outline::sweep::verdict;
use crate::study::{Point, Stats, Sweep};

pub(crate) fn sweep_svg(result: &Sweep) -> String {
    let mut chart = Chart::titled(&result.plan.title, Lang::En);
    let points = counted(result.points.len() as f64, "point");
    let passed = result
        .points
        .iter()
        .filter(|point| point.outcome.passed())
        .count();
    let paths: Vec<_> = result
        .plan
        .axes
        .iter()
        .map(|axis| axis.path.as_str())
        .collect();
    let paths = paths.join(" × ");
    let is_one_line = result.plan.variants.len() == 1 && result.plan.axes.len() == 1;
    chart.note(&match result.has_checks() {
        true if is_one_line && passed > 0 => verdict(result, 0),
        true => format!(
            "Sweep of {paths}: {} of {points} passed every check in every run.",
            count(passed as f64)
        ),
        false => format!("Sweep of {paths}: {points}, with no checks."),
    });
    sweep(&mut chart, result);
    chart.finish()
}

pub(crate) fn sweep(chart: &mut Chart, sweep: &Sweep) {
    let figures = Figure::of_sweep(sweep.points.iter().map(|point| &point.outcome));
    match sweep.plan.axes.len() {
        1 => sweep_lines::draw(chart, sweep, &figures),
        _ => heat_map::draw(chart, sweep, &figures),
    }
}

/// Splits `count` neighbouring values into at most `limit` bins.
pub(super) fn bins(count: usize, limit: usize) -> Vec<Range<usize>> {
    let size = count.div_ceil(limit).max(1);
    (0..count)
        .step_by(size)
        .map(|first| first..count.min(first + size))
        .collect()
}

/// Points that are drawn as one, which is a single point unless there are too many to see.
pub(super) struct Bin<'a>(pub Vec<&'a Point>);

impl Bin<'_> {
    pub fn passed(&self) -> bool {
        self.0.iter().all(|point| point.outcome.passed())
    }

    /// The worst point's mean over its runs; NaN if no run has a value.
    pub fn mean(&self, figure: Figure) -> f64 {
        let worst = worst(figure.metric);
        let means = self.stats(figure).map(|stats| stats.mean);
        means.fold(f64::NAN, |kept, mean| {
            if worst.prefers(mean, kept) {
                mean
            } else {
                kept
            }
        })
    }

    /// The least and the greatest value of any run; NaN if there is none.
    pub fn range(&self, figure: Figure) -> (f64, f64) {
        let stats = self.stats(figure);
        stats.fold((f64::NAN, f64::NAN), |(min, max), stats| {
            (min.min(stats.min), max.max(stats.max))
        })
    }

    fn stats(&self, figure: Figure) -> impl Iterator<Item = Stats> {
        let outcomes = self.0.iter().map(|point| &point.outcome);
        outcomes.filter_map(move |outcome| outcome.group_stats(figure.group, figure.metric))
    }
}

pub(super) fn worst(metric: Metric) -> Extreme {
    use Metric::*;
    match metric {
        Succeeded | SuccessRatio | Hits | HitRatio | EdgeHitRatio | LocalHitRatio
        | CacheHitRatio => Extreme::Lowest,
        _ => Extreme::Highest,
    }
}

/// The least and greatest of the values that are not NaN.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::NAN, f64::NAN), |(min, max), value| {
        (min.min(value), max.max(value))
    })
}
