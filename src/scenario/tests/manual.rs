use super::resolved;
use crate::metrics::Metric;
use crate::scenario::declared::{ROOT, Section, Shape, drill_names};
use crate::scenario::{Scenario, bundled};

const MANUAL: &str = include_str!("../../../docs/scenarios.md");
const RESULTS: &str = include_str!("../../../docs/results.md");

fn sections_in(shape: &Shape) -> Vec<&'static Section> {
    match shape {
        Shape::Table(section) => {
            let inner = section.settings().flat_map(|it| sections_in(&it.shape));
            inner.chain([*section]).collect()
        }
        Shape::List(item) | Shape::Named(item, _) => sections_in(item),
        Shape::Either(shapes) => shapes.iter().flat_map(sections_in).collect(),
        _ => Vec::new(),
    }
}

/// The rows of the tables that describe a section, and what stands before its keys there.
fn rows_of(section: &str) -> (Vec<&'static str>, String) {
    let (heading, prefix) = match section {
        "scenario" => ("Top level", None),
        "log-normal" | "exponential" | "uniform" => ("Values", None),
        "traffic" => ("Traffic", None),
        "rate" | "popularity" | "trace" | "fan_out" => ("Traffic", Some(section)),
        "edge" | "local" | "cache" | "rule" => ("Layers", None),
        "snapshot" => ("Layers", Some("start")),
        "db" => ("Database", Some(section)),
        "app" | "backoff" | "breaker" => ("Application", Some(section)),
        "event" => ("Events", None),
        "drill" => ("Drills", None),
        _ if drill_names().any(|it| it == section) => ("Drills", Some(section)),
        _ => ("Layers", Some(section)),
    };
    let chapter = MANUAL.split("\n## ").find(|it| it.starts_with(heading));
    let tables = chapter.unwrap().split("\n\n");
    let tables = tables.filter(|it| it.starts_with("| Key of a rule") == (section == "rule"));
    let rows = tables
        .flat_map(str::lines)
        .filter(|it| it.starts_with("| `"));
    (
        rows.collect(),
        prefix.map_or(String::new(), |it| format!("{it}.")),
    )
}

#[test]
fn the_manual_has_a_row_for_every_setting_with_its_words() {
    for section in sections_in(&Shape::Table(&ROOT)) {
        let (rows, prefix) = rows_of(section.name);
        for setting in section.settings() {
            let key = setting.key;
            // A setting that is a table may be described by its keys alone.
            let names = [format!("`{prefix}{key}`"), format!("`{prefix}{key}.")];
            let names = &names[..if matches!(setting.shape, Shape::Table(_)) {
                2
            } else {
                1
            }];
            let documents = |row: &&str| {
                let first_cell = row.split('|').nth(1).unwrap();
                names.iter().any(|name| first_cell.contains(name))
                    && setting
                        .shape
                        .words()
                        .all(|word| row.contains(&format!("\"{word}\"")))
            };
            assert!(rows.iter().any(documents), "{}: {key}", section.name);
            let default = setting.default.is_some();
            assert_eq!(setting.default_value().is_some(), default, "{key}");
        }
    }
}

#[test]
fn the_manuals_examples_are_valid() {
    let blocks = MANUAL.split("```toml\n").skip(1);
    for block in blocks.map(|rest| rest.split("```").next().unwrap()) {
        assert_shows_itself(&resolved(block, &[]));
    }
}

#[test]
fn every_bundled_scenario_resolves_and_shows_itself() {
    for (name, _) in bundled::all() {
        let file = bundled::open(name).unwrap();
        for variant in file.variants() {
            let scenario = file
                .resolve(variant, &[])
                .unwrap_or_else(|error| panic!("{error}"));
            assert_shows_itself(&scenario);
        }
    }
}

/// The settings that it shows resolve to the same model.
#[track_caller]
pub(super) fn assert_shows_itself(scenario: &Scenario) {
    let model = |it: &Scenario| {
        let mut checks: Vec<_> = it.checks.iter().map(ToString::to_string).collect();
        checks.sort();
        let timing = (it.duration, it.warmup, it.interval, it.runs, it.seed);
        let parts = (&it.initial, &it.changes, &it.storage, &it.app, &it.events);
        format!(
            "{} {timing:?} {parts:?} {checks:?} {}",
            it.title, it.allow_short
        )
    };
    let toml = scenario.to_toml();
    assert_eq!(model(&resolved(&toml, &[])), model(scenario), "{toml}");
}

#[test]
fn the_manual_gives_each_metric_its_meaning_and_scope() {
    let rows = Metric::ALL.iter().map(|metric| {
        let (name, meaning) = (metric.name(), metric.meaning());
        let per_group = if metric.is_per_group() { "yes" } else { "" };
        format!("| `{name}` | {meaning} | {per_group} |")
    });
    for row in rows {
        assert!(RESULTS.lines().any(|line| line == row), "{row}");
    }
}
