//! The scenarios built into the binary: every file under `scenarios/`.

use super::error::Result;
use super::{ScenarioError, ScenarioFile};

/// Each file's path below `scenarios/`, with its text, in the order of the paths.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The name and text of each scenario. One in a folder is named like `chapter/hot-key`.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES
        .iter()
        .filter_map(|&(path, text)| Some((path.strip_suffix(".toml")?, text)))
}

pub(crate) fn text(name: &str) -> Option<&'static str> {
    all().find_map(|(known, text)| (known == name).then_some(text))
}

/// The name without its folder.
pub(crate) fn stem(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The name and text of the scenario that a user means, who may leave out its folder or add
/// `.toml`.
pub(crate) fn find(name: &str) -> Result<(&'static str, &'static str)> {
    let name = name.strip_suffix(".toml").unwrap_or(name);
    let exact = all().find(|&(known, _)| known == name);
    exact
        .or_else(|| all().find(|&(known, _)| stem(known) == name))
        .ok_or_else(|| {
            let known: Vec<_> = all().map(|(known, _)| known).collect();
            ScenarioError::new(format!("no bundled scenario is called `{name}`"))
                .suggest(name, known)
        })
}

pub(crate) fn open(name: &str) -> Result<ScenarioFile> {
    let (name, text) = find(name)?;
    ScenarioFile::parse(&format!("{name}.toml"), text)
}
