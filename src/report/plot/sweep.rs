//! A sweep's metrics against its values: lines for one path, heat maps for more.

use std::ops::Range;

use itertools::Itertools;

use super::{heat_map, sweep_lines};
use crate::metrics::Metric;
use crate::report::chart::{Chart, Extreme, extent};
use crate::report::format::{self, count, counted};
use crate::report::lang::Lang;
use crate::report::metric_table::Figure;
use crate::report::outline::sweep::verdict;
use crate::study::{Point, Stats, Sweep};

pub(crate) fn sweep_svg(result: &Sweep) -> String {
    let mut chart = Chart::titled(&result.plan.title, Lang::En);
    let points = counted(result.points.len() as f64, "point");
    let outcomes = result.points.iter().map(|point| &point.outcome);
    let passed = outcomes.filter(|outcome| outcome.passed()).count();
    let paths = result.plan.axes.iter().map(|axis| &axis.path).join(" × ");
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
    let firsts = (0..count).step_by(size);
    firsts.map(|first| first..count.min(first + size)).collect()
}

/// Points that are drawn as one, which is a single point unless there are too many to see.
pub(super) struct Bin<'a>(pub Vec<&'a Point>);

impl Bin<'_> {
    pub fn passed(&self) -> bool {
        self.0.iter().all(|point| point.outcome.passed())
    }

    /// The worst point's mean over its runs; NaN if no run has a value.
    pub fn mean(&self, figure: Figure) -> f64 {
        let (least, greatest) = extent(self.stats(figure).map(|stats| stats.mean));
        match worst(figure.metric) {
            Extreme::Lowest => least,
            Extreme::Highest => greatest,
        }
    }

    /// The least and the greatest value of any run; NaN if there is none.
    pub fn range(&self, figure: Figure) -> (f64, f64) {
        extent(self.stats(figure).flat_map(|stats| [stats.min, stats.max]))
    }

    /// The varied settings of its points, for a read-out.
    pub fn name(&self, sweep: &Sweep) -> String {
        let ends = [self.0[0], self.0[self.0.len() - 1]].map(|it| sweep.plan.name(it));
        ends.iter().dedup().join(" to ")
    }

    /// Its mean in words, and whether it fails.
    pub fn reading(&self, figure: Figure) -> String {
        let mean = match self.mean(figure) {
            mean if mean.is_nan() => format::EMPTY.to_owned(),
            mean => format::metric(figure.metric, mean),
        };
        if self.passed() {
            mean
        } else {
            mean + ", fails"
        }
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
