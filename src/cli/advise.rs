//! `stampede advise`.

use std::path::PathBuf;

use super::input::{Input, StudyFlags, any_check, warn_about};
use super::output::OutputFlags;
use super::{Error, Exit};
use crate::study::CommandLine;

/// Simulate the known remedies, and rank them
///
/// Of a file with variants it takes the first, or the one that --variant names. It exits 1 if a
/// check fails and no remedy makes it pass.
#[derive(clap::Args)]
pub(super) struct AdviseArgs {
    /// A scenario file; the results go to DIR/<file stem>/
    file: PathBuf,
    #[command(flatten)]
    study: StudyFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl AdviseArgs {
    pub fn execute(self) -> Result<Exit, Error> {
        let asked = &self.study.scenario.variant;
        let mut input = Input::open(&self.file, asked)?;
        if !asked.is_empty() && input.variants.len() > 1 {
            return Err(Error::usage(
                "advise takes one variant at a time: give --variant once",
            ));
        }
        input.variants.truncate(1);
        let base = self.study.candidates(&input)?;
        let shown = warn_about(&self.file, &base);
        self.output.ready(any_check(&base))?;

        let subjects = self.study.subjects(&input)?;
        let command = self
            .study
            .reproduce(CommandLine::new("advise").file(&self.file));
        let (work, quiet) = (&self.study.work, self.output.folder.quiet);
        let workload = work.workload().advising(&base[0].scenario);
        let advice = work.with_runner(quiet, &workload, |runner| {
            runner.advise(&subjects[0], command)
        })?;
        self.output.publish(&[(input.folder(), advice)], &shown)
    }
}
