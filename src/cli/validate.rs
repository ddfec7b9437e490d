//! `stampede validate`.

use std::path::{Path, PathBuf};

use super::input::{Input, ScenarioFlags};
use super::{Error, Exit, console};
use crate::report::settings::{self, Resolved};

/// Check scenario files without running them, and show each variant's settings with the defaults
/// filled in
#[derive(clap::Args)]
pub(super) struct ValidateArgs {
    /// Scenario files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Print one JSON document instead of TOML
    #[arg(long)]
    json: bool,

    /// Print only warnings and errors
    #[arg(long, short)]
    quiet: bool,

    /// Exit 1 if there is any warning
    #[arg(long)]
    deny_warnings: bool,

    #[command(flatten)]
    scenario: ScenarioFlags,
}

impl ValidateArgs {
    pub fn execute(self) -> Result<Exit, Error> {
        let (mut valid, mut exit) = (Vec::new(), None);
        for path in &self.files {
            match self.resolve(path) {
                Ok(variants) => valid.extend(variants),
                Err(error) => {
                    console::error(&error);
                    exit = Some(error.exit());
                }
            }
        }
        if self.json {
            console::print(settings::json(&valid))?;
        } else if !self.quiet {
            console::print(settings::toml(&valid))?;
        }
        let is_denied =
            self.deny_warnings && valid.iter().any(|it| !it.scenario.warnings().is_empty());
        Ok(exit.unwrap_or(Exit::of_gate(!is_denied)))
    }

    fn resolve<'a>(&self, path: &'a Path) -> Result<Vec<Resolved<'a>>, Error> {
        let Input { file, variants, .. } = Input::open(path, &self.scenario.variant)?;
        let overrides = self.scenario.overrides()?;
        let variants = variants.into_iter().map(|variant| {
            let mut scenario = file.resolve(&variant, &overrides)?;
            // Only a command that runs can be said to skip them.
            scenario.relative_checks.clear();
            Ok(Resolved {
                scenario,
                path,
                variant,
            })
        });
        let variants = variants.collect::<Result<Vec<_>, Error>>()?;
        let warnings = variants
            .iter()
            .map(|it| (&*it.variant, it.scenario.warnings()));
        console::warn_of(path, warnings.collect(), &[]);
        Ok(variants)
    }
}
