//! Imports within the simulator run one way: engine, path, system, parts.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may be named only by those before it.
const STACK: [&str; 3] = ["engine", "path", "system"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    paths
        .flat_map(|it| if it.is_dir() { sources(&it) } else { vec![it] })
        .collect()
}

/// The first module that a file of the module `own` names and must not.
fn upward_import(own: &str, source: &str) -> Option<&'static str> {
    let above = STACK.into_iter().take_while(|&module| module != own);
    let names = |module: &&str| {
        let mut mentions = source.match_indices(*module);
        mentions.any(|(at, _)| {
            let (before, after) = (&source[..at], &source[at + module.len()..]);
            !before.ends_with(|it: char| it.is_alphanumeric() || it == '_')
                && after.starts_with("::")
                || before.ends_with("sim::")
                || before.ends_with("super::")
        })
    };
    above
        .into_iter()
        .find(names)
        .or(source.contains("sim::simulate").then_some("engine"))
}

#[test]
fn no_part_of_the_simulator_imports_what_drives_it() {
    let sim = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/sim");
    let files = sources(&sim);
    assert!(files.len() > 30);
    for file in files.iter().filter(|it| **it != sim.join("mod.rs")) {
        let top = file.strip_prefix(&sim).unwrap().iter().next().unwrap();
        let own = top.to_str().unwrap().trim_end_matches(".rs");
        assert_eq!(
            upward_import(own, &fs::read_to_string(file).unwrap()),
            None,
            "{file:?}"
        );
    }
}

#[test]
fn an_upward_import_is_seen_however_it_is_spelt() {
    for source in [
        "use crate::sim::engine::play;",
        "use super::{agenda, engine::play};",
        "use super::engine;",
    ] {
        assert_eq!(upward_import("path", source), Some("engine"));
    }
    assert_eq!(
        upward_import("layer", "use crate::sim::system::System;"),
        Some("system")
    );
    assert_eq!(upward_import("path", "use super::system::System;"), None);
}
