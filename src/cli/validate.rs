//! `stampede validate`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::input::{Input, ScenarioFlags, warn_about};
use super::{Error, Exit, console};
use crate::report::format::printable;
use crate::study::{Candidate, CommandLine};

/// Check scenario files without running them, and show each variant's settings with the defaults
/// filled in
#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Print one JSON document instead of TOML
    #[arg(long)]
    json: bool,

    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    scenario: ScenarioFlags,
}

/// The version of the document that `--json` prints.
const FORMAT_VERSION: u32 = 1;

impl Args {
    pub fn execute(self) -> Result<Exit, Error> {
        let (mut valid, mut exit) = (Vec::new(), Exit::Done);
        for path in &self.files {
            match self.resolve(path) {
                Ok(variants) => valid.extend(variants.into_iter().map(|variant| (path, variant))),
                Err(error) => {
                    console::error(&error);
                    exit = error.exit();
                }
            }
        }
        if self.json {
            let variants = valid.iter().map(|(path, variant)| as_json(path, variant));
            let variants: Vec<_> = variants.collect();
            let document = json!({ "format_version": FORMAT_VERSION, "variants": variants });
            console::print(format!("{document:#}\n"))?;
        } else if !self.quiet {
            let variants = valid.iter().map(|(path, variant)| as_toml(path, variant));
            console::print(variants.collect::<Vec<_>>().join("\n"))?;
        }
        Ok(exit)
    }

    fn resolve(&self, path: &Path) -> Result<Vec<Candidate>, Error> {
        let Input { file, variants, .. } = Input::open(path, &self.scenario.variant)?;
        let overrides = self.scenario.overrides()?;
        let variants = variants.into_iter().map(|label| {
            Ok(Candidate {
                scenario: file.resolve(&label, &overrides)?,
                replay: CommandLine::new("run").file(path),
                label,
            })
        });
        let variants = variants.collect::<Result<Vec<_>, Error>>()?;
        warn_about(&path.display().to_string(), &variants);
        Ok(variants)
    }
}

/// The variant as a scenario file of its own, with what its data files hold as comments.
fn as_toml(
    path: &Path,
    Candidate {
        label, scenario, ..
    }: &Candidate,
) -> String {
    let mut about = format!("{}, variant {label}: valid", path.display());
    for summary in scenario.files() {
        about += &format!("\nRead {summary}");
    }
    let comments = about.lines().map(|line| format!("# {}\n", printable(line)));
    comments.collect::<String>() + &scenario.to_toml()
}

fn as_json(
    path: &Path,
    Candidate {
        label, scenario, ..
    }: &Candidate,
) -> Value {
    let data_files = scenario.files().iter().map(|summary| {
        let facts: Value = summary.facts.iter().cloned().collect();
        json!({ "path": summary.path.to_string_lossy(), "facts": facts })
    });
    json!({
        "file": path.to_string_lossy(),
        "variant": label,
        "settings": scenario.settings(),
        "warnings": scenario.warnings(),
        "data_files": data_files.collect::<Value>(),
    })
}
