//! From files and flags to checked scenarios.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::work::{WorkFlags, counting_number};
use super::{Error, console};
use crate::scenario::{Override, Scenario, ScenarioError, ScenarioFile};
use crate::study::{Candidate, CommandLine, Subject};

#[derive(clap::Args)]
#[command(next_help_heading = "Scenario")]
pub(super) struct ScenarioFlags {
    /// Override a setting, as in cache.jitter=20%; may be repeated
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<Override>,

    /// Take only this variant; may be repeated
    #[arg(long, value_name = "NAME")]
    pub variant: Vec<String>,

    /// Add a check, as in 'peak_queue <= 0' or 'GROUP.hit_ratio >= 99%'; may be repeated
    #[arg(long, value_name = "METRIC <= VALUE", value_parser = Override::check)]
    pub check: Vec<Override>,

    /// Runs of each variant, in place of the file's `runs`
    #[arg(long, value_name = "N", value_parser = counting_number)]
    pub runs: Option<u32>,

    /// What each run's seed is derived from, in place of the file's `seed`
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl ScenarioFlags {
    /// All that these flags override, in order.
    pub fn overrides(&self) -> Result<Vec<Override>, ScenarioError> {
        Ok([self.set.clone(), self.after_vary()?].concat())
    }

    fn after_vary(&self) -> Result<Vec<Override>, ScenarioError> {
        let numbers = [
            ("--runs", "runs", self.runs.map(u64::from)),
            ("--seed", "seed", self.seed),
        ];
        let given = numbers.into_iter().filter_map(|(flag, path, number)| {
            Some(Override::from_flag(flag, path, &number?.to_string()))
        });
        given.chain(self.check.iter().cloned().map(Ok)).collect()
    }
}

/// The flags of every command that simulates a user's file.
#[derive(clap::Args)]
pub(super) struct StudyFlags {
    #[command(flatten)]
    pub scenario: ScenarioFlags,
    #[command(flatten)]
    pub work: WorkFlags,
}

/// A scenario file, with the variants of it that `--variant` selects.
pub(super) struct Input {
    pub path: PathBuf,
    pub file: ScenarioFile,
    pub variants: Vec<String>,
}

impl Input {
    pub fn open(path: &Path, variants: &[String]) -> Result<Self, ScenarioError> {
        Self::select(path, ScenarioFile::open(path)?, variants)
    }

    pub fn select(
        path: &Path,
        file: ScenarioFile,
        names: &[String],
    ) -> Result<Self, ScenarioError> {
        Ok(Self {
            path: path.to_owned(),
            variants: file.select(names)?.into_iter().map(String::from).collect(),
            file,
        })
    }

    /// The title that its variants share, if they do.
    pub fn title<'a>(&self, variants: impl Iterator<Item = &'a Scenario>) -> String {
        let shared = variants.map(|it| it.title.as_str()).all_equal_value();
        shared.unwrap_or(self.file.stem()).to_owned()
    }

    /// The name of the folder for its results, which is never `.` or `..`.
    pub fn folder(&self) -> String {
        match self.file.stem() {
            dots @ ("" | "." | "..") => format!("{dots}.toml"),
            stem => stem.to_owned(),
        }
    }
}

impl StudyFlags {
    /// Each selected variant under its own name, with these flags applied.
    pub fn subjects<'a>(&self, input: &'a Input) -> Result<Vec<Subject<'a>>, Error> {
        if let (Some(run), Some(runs)) = (self.work.run, self.scenario.runs)
            && run > runs
        {
            let problem = format!("--run {run} is not among --runs {runs}; leave --runs out");
            return Err(Error::Usage(problem));
        }
        let after_vary = self.scenario.after_vary()?;
        let subjects = input.variants.iter().map(|variant| {
            let selector = input.file.declares_variants().then_some(variant);
            let replay = CommandLine::new("run").file(&input.path);
            Subject {
                file: &input.file,
                variant,
                before_vary: self.scenario.set.clone(),
                after_vary: after_vary.clone(),
                replay: self.deciding_each_run(replay.flag("--variant", selector)),
            }
        });
        Ok(subjects.collect())
    }

    /// The same, where a replay makes all the runs and not one that it names.
    pub fn subjects_in_all_runs<'a>(&self, input: &'a Input) -> Result<Vec<Subject<'a>>, Error> {
        let subjects = self.subjects(input)?.into_iter().map(|it| Subject {
            replay: self.choosing_runs(it.replay),
            ..it
        });
        Ok(subjects.collect())
    }

    /// The selected variants, resolved.
    pub fn candidates(&self, input: &Input) -> Result<Vec<Candidate>, Error> {
        let subjects = self.subjects(input)?;
        let candidates = subjects.iter().map(|subject| subject.candidate(&[]));
        Ok(candidates.collect::<Result<_, _>>()?)
    }

    /// Completes `command` with every flag here that bears on its results.
    pub fn reproduce(&self, command: CommandLine) -> CommandLine {
        self.choosing_runs(
            self.deciding_each_run(command.flag("--variant", &self.scenario.variant)),
        )
    }

    fn choosing_runs(&self, command: CommandLine) -> CommandLine {
        command
            .flag("--runs", self.scenario.runs)
            .flag("--run", self.work.run)
    }

    fn deciding_each_run(&self, command: CommandLine) -> CommandLine {
        command
            .flag("--set", &self.scenario.set)
            .flag("--check", &self.scenario.check)
            .flag("--seed", self.scenario.seed)
            .switch("--every-request", self.work.every_request)
    }
}

/// Prints what is known before any run, and returns it.
pub(super) fn warn_about(source: &Path, candidates: &[Candidate]) -> Vec<String> {
    let warnings = candidates
        .iter()
        .map(|it| (&*it.label, it.scenario.warnings()));
    console::warn_of(source, warnings.collect(), &[])
}

pub(super) fn any_check(candidates: &[Candidate]) -> bool {
    let mut scenarios = candidates.iter().map(|it| &it.scenario);
    scenarios.any(|it| !it.checks.is_empty() || !it.relative_checks.is_empty())
}

/// The refusal of a gate that nothing could shut.
pub(super) fn needs_a_check(what: &str) -> Error {
    Error::Usage(format!(
        "{what} needs a check, or it would pass whatever happens: give the scenario a [check] \
         section, or add --check 'peak_queue <= 0'"
    ))
}
