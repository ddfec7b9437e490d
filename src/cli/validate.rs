//! `stampede validate`.

use std::path::{Path, PathBuf};

use super::input::{Input, ScenarioFlags, warn_once};
use super::{Error, Exit, console};
use crate::report::settings::{self, Resolved};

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

impl Args {
    pub fn execute(self) -> Result<Exit, Error> {
        let (mut valid, mut exit) = (Vec::new(), Exit::Done);
        for path in &self.files {
            match self.resolve(path) {
                Ok(variants) => valid.extend(variants),
                Err(error) => {
                    console::error(&error);
                    exit = error.exit();
                }
            }
        }
        if self.json {
            console::print(settings::json(&valid))?;
        } else if !self.quiet {
            console::print(settings::toml(&valid))?;
        }
        Ok(exit)
    }

    fn resolve<'a>(&self, path: &'a Path) -> Result<Vec<Resolved<'a>>, Error> {
        let Input { file, variants, .. } = Input::open(path, &self.scenario.variant)?;
        let overrides = self.scenario.overrides()?;
        let variants = variants.into_iter().map(|variant| {
            Ok(Resolved {
                scenario: file.resolve(&variant, &overrides)?,
                path,
                variant,
            })
        });
        let variants = variants.collect::<Result<Vec<_>, Error>>()?;
        let warnings = variants
            .iter()
            .map(|it| (&*it.variant, it.scenario.warnings()));
        warn_once(&path.to_string_lossy(), warnings.collect());
        Ok(variants)
    }
}
