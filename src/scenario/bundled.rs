//! The scenarios built into the binary: every file under `scenarios/`.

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
