//! The line that connections cannot cross. Events may move it, and variants may each have their own.

use super::Series;
use crate::report::chart::{Coords, Panel, Pen};
use crate::report::format;
use crate::report::lang::{Lang, say};
use crate::scenario::Scenario;

/// The limit over time in seconds, as a line of steps that has no ends: two points a step.
pub(super) fn steps(scenario: &Scenario) -> Vec<Coords> {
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

/// The limit between two moments, with time counted from `origin`.
pub(super) fn within(scenario: &Scenario, origin: f64, (from, to): (f64, f64)) -> Vec<Coords> {
    let line = steps(scenario);
    let levels = line
        .chunks(2)
        .map(|ends| [ends[0], ends[1]].map(|(at, size)| (at - origin, size)));
    let seen = levels.filter(|[start, end]| start.0 < to && end.0 > from);
    seen.flatten().collect()
}

pub(super) fn highest(all: &[Series]) -> f64 {
    let corners = all.iter().flat_map(|series| steps(series.scenario));
    corners.map(|corner| corner.1).fold(0.0, f64::max)
}

/// Draws and names each different limit once: in a variant's colour if it is that variant's alone.
pub(super) fn draw(panel: &mut Panel, all: &[Series], lang: Lang) {
    let limits = all
        .iter()
        .map(|Series { scenario, .. }| (steps(scenario), scenario.initial.db.pools(&scenario.app)));
    let limits: Vec<_> = limits.collect();
    for (index, (series, limit)) in all.iter().zip(&limits).enumerate() {
        if limits[..index].contains(limit) {
            continue;
        }
        let line = &limit.0;
        let last = line[line.len() - 1].1;
        let mut name = name(series.scenario, last, lang);
        let mut pen = Pen::LIMIT;
        if all.len() > 1 && !limits[index + 1..].contains(limit) {
            name = format!("{name} ({})", series.short_name);
            if limits.iter().filter(|other| other.0 == *line).count() == 1 {
                pen.color = series.pen.color;
            }
        }
        panel.line(line.clone(), pen);
        panel.name_level(last, name);
        let levels = line.chunks(2).filter(|ends| ends[0].1 != last);
        if let Some(&[start, end]) = levels.min_by(|a, b| a[0].1.total_cmp(&b[0].1)) {
            let middle = f64::midpoint(start.0.max(0.0), end.0);
            let size = format::count(start.1);
            let text = say!(lang, "limit {size}", "上限 {size}");
            panel.callout((middle, start.1), text, pen.color);
        }
    }
}

/// One instance's pool can be full below the fleet's limit, so the name tells of both.
fn name(scenario: &Scenario, limit: f64, lang: Lang) -> String {
    let pools = f64::from(scenario.initial.db.pools(&scenario.app));
    let [size, each] = [limit, limit / pools].map(format::count);
    if pools > 1.0 {
        say!(
            lang,
            "pool limit {size}, {each} per instance",
            "连接池上限 {size}，每个实例 {each}"
        )
    } else {
        say!(lang, "pool limit {size}", "连接池上限 {size}")
    }
}
