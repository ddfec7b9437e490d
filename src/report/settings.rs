//! What `validate` hands over.

use std::path::Path;

use serde_json::{Value, json};

use super::comparison::PaceJson;
use super::format::printable;
use super::{cost, sentence};
use crate::scenario::Scenario;
use crate::sim::Cost;

/// Rises when a field is removed or changes its meaning, not when one is added.
const FORMAT_VERSION: u32 = 1;

/// A variant of the file at `path` that has been found valid.
pub(crate) struct Resolved<'a> {
    pub path: &'a Path,
    pub variant: String,
    pub scenario: Scenario,
}

/// Each variant as a scenario file of its own, with its cost and what its data files hold as comments.
pub(crate) fn toml(variants: &[Resolved<'_>]) -> String {
    let files = variants.iter().map(|it| {
        let mut about = format!("{}, variant {}: valid", it.path.display(), it.variant);
        let cost = Cost::of(&it.scenario, false);
        about += &format!(
            "\nPace: {}.",
            sentence::paces(&it.scenario, cost.paces.iter().copied())
        );
        about += &format!("\n{}", cost::of_one_run(&cost));
        for summary in it.scenario.files() {
            about += &format!("\nRead {summary}");
        }
        let comments = about.lines().map(|line| format!("# {}\n", printable(line)));
        comments.collect::<String>() + &it.scenario.to_toml()
    });
    files.collect::<Vec<_>>().join("\n")
}

pub(crate) fn json(variants: &[Resolved<'_>]) -> String {
    let variants = variants.iter().map(|it| {
        let data_files = it.scenario.files().iter().map(|summary| {
            let facts: Value = summary.facts.iter().cloned().collect();
            json!({ "path": summary.path.to_string_lossy(), "facts": facts })
        });
        let cost = Cost::of(&it.scenario, false);
        json!({
            "file": it.path.to_string_lossy(),
            "variant": it.variant,
            "settings": it.scenario.settings(),
            "warnings": it.scenario.warnings(),
            "data_files": data_files.collect::<Value>(),
            "pace": PaceJson::of(&it.scenario, cost.paces.iter().copied()),
            "estimate": { "run_s": (cost.seconds * 1e4).round() / 1e4, "memory_bytes": cost.bytes() as u64 },
        })
    });
    let variants: Value = variants.collect();
    let document = json!({ "format_version": FORMAT_VERSION, "variants": variants });
    format!("{document:#}\n")
}
