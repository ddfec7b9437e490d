//! What `sweep` and `merge` hand over.

use serde::Serialize;
use serde_json::Value;

use super::csv::{self, Sheet};
use super::json::OutcomeJson;
use super::junit::{Suite, TestResult};
use super::outline::sweep::{conclusions, point_name, points};
use super::{Block, FileSet, Report, Warnings, checks, html, plot};
use crate::metrics::Metric;
use crate::study::{CommandLine, Point, Require, Sweep, SweepPlan, SweptVariant};

impl Report for Sweep {
    fn files(&self) -> FileSet {
        let mut files = FileSet::default();
        files.add("sweep.csv", sheet(self));
        files.add("sweep.svg", plot::sweep_svg(self));
        files.add("report.html", html::sweep(self));
        files
    }

    fn page(&self) -> Vec<Block> {
        let heading = vec![Block::Heading(self.plan.title.clone())];
        [heading, points(self), conclusions(self)].concat()
    }

    fn json(&self) -> impl Serialize {
        let plan = &self.plan;
        let axes = plan.axes.iter().map(|axis| AxisJson {
            path: &axis.path,
            values: axis.values.iter().map(|it| it.text.as_str()).collect(),
        });
        SweepJson {
            title: &plan.title,
            command: &plan.command,
            require: plan.require,
            axes: axes.collect(),
            variants: &plan.variants,
            points: self
                .points
                .iter()
                .map(|it| PointJson::new(plan, it))
                .collect(),
        }
    }

    fn tests(&self) -> Vec<Suite> {
        (0..self.plan.variants.len())
            .map(|variant| suite(self, variant))
            .collect()
    }

    fn passed(&self) -> bool {
        Sweep::passed(self)
    }

    fn warnings(&self) -> Warnings<'_> {
        let variants = self.plan.variants.iter();
        variants
            .map(|it| (&*it.label, it.warnings.clone()))
            .collect()
    }
}

fn sheet(sweep: &Sweep) -> Vec<u8> {
    let plan = &sweep.plan;
    let paths = || plan.axes.iter().map(|axis| axis.path.as_str());
    let mut sheet = Sheet::new(paths().chain(with_passed(csv::run_columns(), "passed")));
    for point in &sweep.points {
        for trial in &point.outcome.trials {
            let values = paths().zip(plan.values_at(&point.at));
            let values = values.map(|(path, value)| csv::setting(path, &value.text));
            let run = csv::run_cells(&plan.variants[point.variant].label, trial);
            let passed = point.outcome.passed_in(trial).to_string();
            sheet.row(values.chain(with_passed(run, passed)));
        }
    }
    sheet.finish()
}

/// `passed` keeps its column, so any metric that is newer comes after it.
fn with_passed<T>(cells: impl Iterator<Item = T>, passed: T) -> Vec<T> {
    let newer = Metric::ALL
        .iter()
        .filter(|&&it| it > Metric::RefreshFailures);
    let mut cells: Vec<T> = cells.collect();
    cells.insert(cells.len() - newer.count(), passed);
    cells
}

fn suite(sweep: &Sweep, variant: usize) -> Suite {
    let plan = &sweep.plan;
    let points = sweep.points_of(variant);
    let cases =
        points.flat_map(|it| checks::cases(&point_name(plan, it), &it.outcome, &plan.replay(it)));
    let mut cases: Vec<_> = cases.collect();
    if sweep.variant_passed(variant) {
        for case in cases
            .iter_mut()
            .filter(|it| it.verdict == TestResult::Failed)
        {
            case.verdict = TestResult::Excused;
            case.message
                .push_str(" (--require any is met by another point)");
        }
    }
    let name = format!("{}: {}", plan.title, plan.variants[variant].label);
    Suite { name, cases }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "sweep")]
struct SweepJson<'a> {
    title: &'a str,
    command: &'a CommandLine,
    require: Require,
    axes: Vec<AxisJson<'a>>,
    variants: &'a [SweptVariant],
    points: Vec<PointJson<'a>>,
}

#[derive(Serialize)]
struct AxisJson<'a> {
    path: &'a str,
    values: Vec<&'a str>,
}

#[derive(Serialize)]
struct PointJson<'a> {
    variant: &'a str,
    values: Value,
    replay: CommandLine,
    #[serde(flatten)]
    outcome: OutcomeJson<'a>,
}

impl<'a> PointJson<'a> {
    fn new(plan: &'a SweepPlan, point: &'a Point) -> Self {
        let values = plan.axes.iter().zip(plan.values_at(&point.at));
        Self {
            variant: &plan.variants[point.variant].label,
            values: values.map(|(axis, it)| (&*axis.path, &*it.text)).collect(),
            replay: plan.replay(point),
            outcome: (&point.outcome).into(),
        }
    }
}
