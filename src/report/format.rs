//! Metrics as people read them. Files that programs read hold the exact values.

use crate::metrics::{Metric, Unit};
use crate::study::Stats;
pub(super) use crate::text::{
    clock, count, counted, duration, grouped, number, percent, printable, significant,
};

/// Stands for a metric with no samples.
pub(crate) const EMPTY: &str = "–";

/// A value of `metric`, whose name tells the unit.
pub(crate) fn metric(metric: Metric, value: f64) -> String {
    match metric.unit() {
        Unit::Ratio => percent(value),
        _ => number(value),
    }
}

/// The mean, and the range where runs differ visibly: `1,046 (990–1,102)`. A narrow range of
/// long numbers is shorter and plainer as a share: `282,509 ±0.1%`.
pub(crate) fn spread(of: Metric, stats: &Stats) -> String {
    let [mean, min, max] = [stats.mean, stats.min, stats.max].map(|value| metric(of, value));
    if min == max {
        return mean;
    }
    let reach = (stats.max - stats.mean).max(stats.mean - stats.min) / stats.mean;
    if stats.min >= 10_000.0 && reach < 0.1 {
        return format!("{mean} ±{}%", (reach * 1e3).ceil() / 10.0);
    }
    format!("{mean} ({}–{max})", min.trim_end_matches('%'))
}
