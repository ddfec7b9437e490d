//! The points of a sweep or a search, all validated before the first one runs. A point's scenario
//! is made anew when its turn comes, so that memory does not grow with their number.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use xxhash_rust::xxh3::Xxh3Default;

use super::axis::Lattice;
use super::runner::in_parallel;
use super::survey::Survey;
use super::{
    Candidate, CommandLine, GridAxis, Outcome, Require, Runner, Share, Subject, Sweep, SweepPlan,
    SweepShard, SweptVariant, Workload,
};
use crate::scenario::{MAX_SWEEP_POINTS, MAX_SWEEP_RUNS, ScenarioError};
use crate::sim::RunError;
use crate::text::grouped;

const POINTS_ESTIMATED: usize = 200;

#[derive(Debug, thiserror::Error)]
pub(crate) enum StudyError {
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(
        "--vary: the values and the variants combine into more than the limit of {} sweep points",
        grouped(MAX_SWEEP_POINTS)
    )]
    TooManyPoints,
    #[error(
        "--vary: `runs` at every point comes to more than the limit of {} runs in all",
        grouped(MAX_SWEEP_RUNS)
    )]
    TooManyRuns,
    #[error("cannot read {} again: {cause}", path.display())]
    DataFile { path: PathBuf, cause: io::Error },
}

pub(crate) struct Grid<'a> {
    pub(super) axes: &'a [GridAxis],
    /// Never empty, and all of one file.
    pub(super) subjects: &'a [Subject<'a>],
    pub(super) surveys: Vec<Survey>,
    /// Each point's number of runs.
    runs: Vec<u32>,
    /// Of every point's resolved settings.
    digest: Xxh3Default,
}

impl<'a> Grid<'a> {
    pub fn validated(
        subjects: &'a [Subject<'a>],
        axes: &'a [GridAxis],
    ) -> Result<Self, StudyError> {
        let mut grid = Self {
            axes,
            subjects,
            surveys: Vec::new(),
            runs: Vec::new(),
            digest: Xxh3Default::new(),
        };
        let mut runs = 0;
        for point in 0..grid.lattice().size().ok_or(StudyError::TooManyPoints)? {
            let scenario = grid.candidate(point)?.scenario;
            runs += u64::from(scenario.runs);
            if runs > MAX_SWEEP_RUNS {
                return Err(StudyError::TooManyRuns);
            }
            grid.runs.push(scenario.runs);
            grid.digest
                .update(scenario.settings().to_string().as_bytes());
            if point < subjects.len() {
                grid.surveys.push(Survey::new(scenario.clone()));
            }
            grid.surveys[point % subjects.len()].take_in(point, &scenario);
        }
        Ok(grid)
    }

    /// The variants that have no check, at one point or more.
    pub fn unchecked(&self) -> Vec<&str> {
        let variants = self.subjects.iter().zip(&self.surveys);
        let unchecked = variants.filter(|(_, survey)| !survey.always_checked);
        unchecked.map(|(subject, _)| subject.variant).collect()
    }

    pub fn has_checks(&self) -> bool {
        self.unchecked().len() < self.subjects.len()
    }

    /// Each variant with its warnings, which say where they apply unless that is everywhere.
    pub fn warnings(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        let variants = self.subjects.iter().zip(&self.surveys);
        variants.map(|(subject, survey)| (subject.variant, self.warnings_of(survey)))
    }

    pub(super) fn warnings_of(&self, survey: &Survey) -> Vec<String> {
        survey.warnings(|point| self.lattice().name(&self.lattice().locate(point).1))
    }

    pub fn plan(&self, folder: String, command: CommandLine, require: Require) -> SweepPlan {
        let variants = self.subjects.iter().zip(&self.surveys);
        let variants = variants.map(|(subject, survey)| SweptVariant {
            label: subject.variant.to_owned(),
            replay: subject.replay.clone(),
            settings: survey.first.settings(),
            assumption: survey.assumption(),
            warnings: self.warnings_of(survey),
        });
        SweepPlan {
            title: self.surveys[0].first.title.clone(),
            folder,
            command,
            require,
            axes: self.axes.to_vec(),
            variants: variants.collect(),
        }
    }

    /// Of all that decides a sweep's results, and of nothing that differs between machines.
    fn fingerprint(&self, plan: &SweepPlan, runner: &Runner<'_>) -> Result<String, StudyError> {
        let labels: Vec<_> = self.subjects.iter().map(|it| it.variant).collect();
        let flags = (plan.require, runner.every_request, runner.only_run);
        let version = env!("CARGO_PKG_VERSION");
        let facts = serde_json::json!([version, plan.folder, plan.axes, labels, flags]);
        let mut digest = self.digest.clone();
        digest.update(facts.to_string().as_bytes());
        for path in self.subjects[0].file.data_files() {
            let length = File::open(&path).and_then(|mut file| io::copy(&mut file, &mut digest));
            let length = length.map_err(|cause| StudyError::DataFile { path, cause })?;
            digest.update(&length.to_le_bytes());
        }
        Ok(format!("{:032x}", digest.digest128()))
    }

    pub(super) fn candidate(&self, point: usize) -> Result<Candidate, ScenarioError> {
        let (variant, at) = self.lattice().locate(point);
        self.subjects[variant].candidate(&self.lattice().settings(&at))
    }

    pub(super) fn size(&self) -> usize {
        self.runs.len()
    }

    /// Adds the runs of a share of the points. Of very many, a sample stands for all.
    pub fn sweeping(
        &self,
        share: Option<Share>,
        mut workload: Workload,
    ) -> Result<Workload, StudyError> {
        workload.shortcut = Some("fewer values, or `--shard` on several machines");
        let points = Vec::from_iter(share.unwrap_or(Share::WHOLE).points(self.size()));
        // An odd stride meets each of two values that alternate.
        let stride = (points.len() / POINTS_ESTIMATED) | 1;
        for alike in points.rchunks(stride) {
            let scenario = self.candidate(alike[alike.len() - 1])?.scenario;
            workload.add(&scenario, workload.runs_of(&scenario) * alike.len() as f64);
        }
        Ok(workload)
    }

    /// The most runs that any point asks for.
    pub(super) fn most_runs(&self) -> u32 {
        self.runs.iter().copied().max().unwrap_or(0)
    }

    fn lattice(&self) -> Lattice<'_> {
        Lattice {
            axes: self.axes,
            variants: self.subjects.len(),
        }
    }
}

impl Runner<'_> {
    pub fn sweep(&self, grid: &Grid<'_>, plan: SweepPlan) -> Result<Sweep, StudyError> {
        Ok(Sweep::new(plan, self.outcomes(grid, Share::WHOLE)?))
    }

    pub fn shard(
        &self,
        grid: &Grid<'_>,
        plan: SweepPlan,
        share: Share,
    ) -> Result<SweepShard, StudyError> {
        let fingerprint = grid.fingerprint(&plan, self)?;
        Ok(SweepShard::new(
            share,
            fingerprint,
            plan,
            self.outcomes(grid, share)?,
        ))
    }

    fn outcomes(&self, grid: &Grid<'_>, share: Share) -> Result<Vec<Outcome>, StudyError> {
        let points: Vec<usize> = share.points(grid.size()).collect();
        in_parallel(points, |point| {
            Ok(self.measure(&grid.candidate(point)?.scenario)?)
        })
    }
}
