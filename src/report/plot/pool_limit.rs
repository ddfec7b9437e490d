//! The line that connections cannot cross. Events may move it, and variants may each have their own.

use super::Series;
use crate::report::chart::{Panel, Pen, Point};
use crate::report::format;
use crate::report::lang::{Lang, say};
use crate::scenario::Scenario;

/// The limit over time in seconds, as a line of steps that has no ends.
pub(super) fn steps(scenario: &Scenario) -> Vec<Point> {
    let size = |phase: &crate::scenario::Phase| phase.db.connections(&scenario.app) as f64;
    let mut limit = size(&scenario.initial);
    let mut line = vec![(f64::NEG_INFINITY, limit)];
    for (from, phase) in scenario.phases() {
        if size(phase) != limit {
            line.extend([(from.seconds(), limit), (from.seconds(), size(phase))]);
            limit = size(phase);
        }
    }
    line.push((f64::INFINITY, limit));
    line
}

pub(super) fn highest(all: &[Series]) -> f64 {
    let corners = all.iter().flat_map(|series| steps(series.scenario));
    corners.map(|corner| corner.1).fold(0.0, f64::max)
}

/// Draws and names each different limit once: in a variant's colour if it is that variant's alone.
pub(super) fn draw(panel: &mut Panel, all: &[Series], lang: Lang) {
    let lines: Vec<_> = all.iter().map(|series| steps(series.scenario)).collect();
    for (index, (series, line)) in all.iter().zip(&lines).enumerate() {
        if lines[..index].contains(line) {
            continue;
        }
        let last = line[line.len() - 1].1;
        let size = format::count(last);
        let mut name = say!(lang, "pool limit {size}", "连接池上限 {size}");
        let mut pen = Pen::LIMIT;
        if all.len() > 1 && !lines[index + 1..].contains(line) {
            name = format!("{name} ({})", series.short_name());
            pen.color = series.pen.color;
        }
        panel.line(line.clone(), pen);
        panel.name_level(last, name);
    }
}
