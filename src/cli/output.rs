//! Where results go: their folder, standard output, and the files for CI.

use std::path::{self, PathBuf};

use super::input::needs_a_check;
use super::{Error, Exit, console};
use crate::report::{Block, FileSet, Report, check_writable, json, junit, markdown, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct FolderFlags {
    /// Where the folders of results go
    #[arg(long, value_name = "DIR", default_value = "output")]
    pub out: PathBuf,

    /// Print only warnings, errors and failed checks
    #[arg(long, short)]
    pub quiet: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputFlags {
    #[command(flatten)]
    pub folder: FolderFlags,

    /// Print one JSON document in place of the tables
    #[arg(long)]
    pub json: bool,

    /// Write the checks as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Write the report as Markdown, as for a job summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

impl OutputFlags {
    /// Refuses before the work what could not be delivered after it.
    pub fn ready(&self, has_checks: bool) -> Result<(), Error> {
        if self.junit.is_some() && !has_checks {
            return Err(needs_a_check("--junit"));
        }
        let place = |file: &Option<PathBuf>| path::absolute(file.as_ref()?).ok();
        if place(&self.junit).is_some_and(|junit| Some(junit) == place(&self.markdown)) {
            return Err(Error::usage("--junit and --markdown name the same file"));
        }
        for (flag, file) in [("--junit", &self.junit), ("--markdown", &self.markdown)] {
            let Some(file) = file else { continue };
            if file
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            {
                return Err(Error::Usage(format!(
                    "{flag} takes the file to write, and {} looks like a scenario",
                    file.display()
                )));
            }
            check_writable(file)?;
        }
        let out = &self.folder.out;
        std::fs::create_dir_all(out)
            .map_err(|cause| Error::unfinished(format!("cannot write {}: {cause}", out.display())))
    }

    /// Hands over each report, with its files in the named folder. The files come first, so that
    /// they do not depend on anyone reading the rest.
    pub fn publish<R: Report>(&self, results: &[(String, R)]) -> Result<Exit, Error> {
        let reports = results.iter().map(|(_, report)| report);
        let pages: Vec<Vec<Block>> = reports.clone().map(R::page).collect();
        self.files(results, &pages).write()?;
        if self.json {
            console::print(json::render(reports.clone()))?;
        }
        if self.json || self.folder.quiet {
            let blocks = pages.iter().flatten();
            let failures = blocks.filter(|block| matches!(block, Block::Failure { .. }));
            console::note(terminal::render(failures));
        } else {
            console::print(terminal::render(pages.iter().flatten()))?;
            for (folder, _) in results {
                let folder = self.folder.out.join(folder);
                console::note(format_args!("\nResults are in {}", folder.display()));
            }
        }
        let passed = reports.clone().all(R::passed);
        Ok(if passed {
            Exit::Done
        } else {
            Exit::CheckFailed
        })
    }

    fn files<R: Report>(&self, results: &[(String, R)], pages: &[Vec<Block>]) -> FileSet {
        let mut files = FileSet::default();
        for (folder, report) in results {
            files.add_folder(&self.folder.out.join(folder), report.files());
        }
        if let Some(path) = &self.junit {
            let suites = results.iter().flat_map(|(_, report)| report.tests());
            files.add(path, junit::render(suites));
        }
        if let Some(path) = &self.markdown {
            files.add(path, markdown::render(pages.iter().flatten()));
        }
        files
    }
}
