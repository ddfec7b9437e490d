use super::resolved;
use crate::scenario::declared::{ROOT, Section, Shape};
use crate::scenario::{Scenario, bundled};

const MANUAL: &str = include_str!("../../../docs/scenarios.md");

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

#[test]
fn the_manual_has_a_row_for_every_setting_with_its_words() {
    let rows = || MANUAL.lines().filter(|line| line.starts_with("| `"));
    for section in sections_in(&Shape::Table(&ROOT)) {
        for setting in section.settings() {
            let key = setting.key;
            let names = [format!("`{key}`"), format!(".{key}`")];
            let documents = |row: &str| {
                let first_cell = row.split('|').nth(1).unwrap();
                names.iter().any(|name| first_cell.contains(name))
                    && setting
                        .shape
                        .words()
                        .all(|word| row.contains(&format!("\"{word}\"")))
            };
            assert!(rows().any(documents), "{}: {key}", section.name);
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
