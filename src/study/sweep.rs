//! Every combination of some settings' values, for each variant, and the gate on the whole.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::axis::Lattice;
use super::survey::place;
use super::{CommandLine, GridAxis, Outcome, Trial};
use crate::scenario::VaryValue;

/// Which points must pass their checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Require {
    #[default]
    All,
    /// One for each variant.
    Any,
}

/// What a sweep is, before any point has run. Every shard carries it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SweepPlan {
    pub title: String,
    /// The name of the folder for its results.
    pub folder: String,
    /// The command that reproduces the whole sweep.
    pub command: CommandLine,
    pub require: Require,
    pub axes: Vec<GridAxis>,
    pub variants: Vec<SweptVariant>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SweptVariant {
    #[serde(rename = "variant")]
    pub label: String,
    /// The command that runs it alone, without the varied settings.
    pub replay: CommandLine,
    /// The resolved settings at its first point.
    pub settings: serde_json::Value,
    /// What [`assumption`](super::assumption) says at its points.
    pub assumption: String,
    /// Those of its scenarios and, in a [`Sweep`], of its gravest run.
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Sweep {
    pub plan: SweepPlan,
    /// All of them: the first axis changes slowest, and the variant fastest.
    pub points: Vec<Point>,
}

/// One variant at one value of each axis.
#[derive(Debug)]
pub(crate) struct Point {
    pub variant: usize,
    /// For each axis, an index into its values.
    pub at: Vec<usize>,
    pub outcome: Outcome,
}

impl SweepPlan {
    pub(super) fn lattice(&self) -> Lattice<'_> {
        Lattice {
            axes: &self.axes,
            variants: self.variants.len(),
        }
    }

    /// The value of each axis at the indices `at`.
    pub fn values_at<'a>(&'a self, at: &'a [usize]) -> impl Iterator<Item = &'a VaryValue> {
        let axes = self.axes.iter().zip(at);
        axes.map(|(axis, &index)| &axis.values[index])
    }

    /// The varied settings of a point, in words.
    pub fn name(&self, point: &Point) -> String {
        self.lattice().name(&point.at)
    }

    /// The command that runs one point alone.
    pub fn replay(&self, point: &Point) -> CommandLine {
        let settings = self.lattice().settings(&point.at);
        let variant = &self.variants[point.variant];
        variant.replay.clone().flag("--set", settings)
    }
}

impl Sweep {
    /// `outcomes` has one for each point, in order.
    pub(super) fn new(plan: SweepPlan, outcomes: Vec<Outcome>) -> Self {
        let points = outcomes.into_iter().enumerate().map(|(index, outcome)| {
            let (variant, at) = plan.lattice().locate(index);
            Point {
                variant,
                at,
                outcome,
            }
        });
        let points = points.collect();
        let mut sweep = Self { plan, points };
        for variant in 0..sweep.plan.variants.len() {
            let warnings = sweep.run_warnings(variant);
            sweep.plan.variants[variant].warnings.extend(warnings);
        }
        sweep
    }

    fn run_warnings(&self, variant: usize) -> Vec<String> {
        let warned = self
            .points_of(variant)
            .filter(|it| it.outcome.warned().is_some());
        let need = |it: &&Point| Reverse(it.outcome.warned().map(Trial::needs));
        let Some(gravest) = warned.clone().min_by_key(need) else {
            return Vec::new();
        };
        let place = place(self.plan.name(gravest), warned.count());
        let texts = gravest.outcome.run_warnings().iter();
        texts.map(|text| format!("{place}: {text}")).collect()
    }

    pub fn points_of(&self, variant: usize) -> impl Iterator<Item = &Point> + Clone {
        let variants = self.plan.variants.len();
        self.points.iter().skip(variant).step_by(variants)
    }

    /// The axes along which no run of a variant changes at all. Runs share their seeds, so this
    /// finds a setting that does nothing, whatever the reason.
    pub fn idle_axes(&self, variant: usize) -> impl Iterator<Item = &GridAxis> {
        let lattice = self.plan.lattice();
        let numbered = self
            .points
            .iter()
            .enumerate()
            .skip(variant)
            .step_by(lattice.variants);
        let is_idle = move |axis| {
            numbered.clone().all(|(index, point)| {
                let first = &self.points[index - point.at[axis] * lattice.stride(axis)].outcome;
                first.trials == point.outcome.trials && first.passed() == point.outcome.passed()
            })
        };
        let axes = self.plan.axes.iter().enumerate();
        axes.filter(move |&(index, axis)| axis.values.len() > 1 && is_idle(index))
            .map(|(_, axis)| axis)
    }

    pub fn has_checks(&self) -> bool {
        let is_checked = |point: &Point| !point.outcome.checks.is_empty();
        self.points.iter().any(is_checked)
    }

    pub fn variant_passed(&self, variant: usize) -> bool {
        let mut verdicts = self.points_of(variant).map(|point| point.outcome.passed());
        match self.plan.require {
            Require::All => verdicts.all(|passed| passed),
            Require::Any => verdicts.any(|passed| passed),
        }
    }

    pub fn passed(&self) -> bool {
        (0..self.plan.variants.len()).all(|variant| self.variant_passed(variant))
    }
}
