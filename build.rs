//! Lists the scenarios under `scenarios/`, so that adding one to the binary takes no registration.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=scenarios");
    let mut paths = scenarios_below(Path::new("scenarios"), "")?;
    paths.sort();
    let entries: String = paths
        .iter()
        .map(|path| {
            let file = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/", {path:?})"#);
            format!("({path:?}, include_str!({file})),\n")
        })
        .collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("bundled.rs"), format!("&[\n{entries}]"))
}

fn scenarios_below(folder: &Path, prefix: &str) -> io::Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            paths.extend(scenarios_below(&entry.path(), &format!("{path}/"))?);
        } else if path.ends_with(".toml") {
            paths.push(path);
        }
    }
    Ok(paths)
}
