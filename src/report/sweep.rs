//! What `sweep` and `merge` hand over.

use serde::Serialize;
use serde_json::Value;

use super::csv::{self, Sheet};
use super::format::{count, counted};
use super::json::OutcomeJson;
use super::junit::{Suite, Verdict};
use super::{Block, FileSet, Report, Table, checks, html, metric_table, plot, sentence};
use crate::study::{Axis, CommandLine, Point, Require, Sweep, SweepPlan, SweptVariant};

/// A page is for reading, and a job summary may hold 1 MiB; the files have everything.
const ROWS_AT_MOST: usize = 150;
const FAILED_POINTS_AT_MOST: usize = 10;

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
            passed: self.passed(),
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
}

pub(super) fn points(sweep: &Sweep) -> Vec<Block> {
    let mut blocks = vec![Block::Table(table(sweep))];
    blocks.extend(left_out(sweep.points.len(), ROWS_AT_MOST, "point"));
    blocks
}

/// What follows the table in the terminal, and comes first in `report.html`.
pub(super) fn conclusions(sweep: &Sweep) -> Vec<Block> {
    let variants = sweep.plan.variants.iter();
    let verdicts =
        variants
            .clone()
            .enumerate()
            .flat_map(|(variant, SweptVariant { label, .. })| {
                let idle = sweep.idle_axes(variant).map(move |Axis { path, .. }| {
                    format!(
                        "{label}: {path} made no difference; every value gave the same metrics."
                    )
                });
                std::iter::once(verdict(sweep, variant)).chain(idle)
            });
    let starts = variants.map(|it| (it.label.as_str(), sentence::assumes(&it.assumption)));
    let mut blocks = vec![
        Block::List(verdicts.collect()),
        Block::List(sentence::by_variant(starts)),
    ];
    blocks.extend(failures(sweep));
    blocks
}

fn sheet(sweep: &Sweep) -> Vec<u8> {
    let plan = &sweep.plan;
    let paths = || plan.axes.iter().map(|axis| axis.path.as_str());
    let mut sheet = Sheet::new(paths().chain(csv::run_columns()).chain(["passed"]));
    for point in &sweep.points {
        for trial in &point.outcome.trials {
            let values = paths().zip(plan.values_at(&point.at));
            let values = values.map(|(path, value)| csv::setting(path, &value.text));
            let run = csv::run_cells(&plan.variants[point.variant].label, trial);
            let passed = point.outcome.passed_in(trial).to_string();
            sheet.row(values.chain(run).chain([passed]));
        }
    }
    sheet.finish()
}

fn table(sweep: &Sweep) -> Table {
    let plan = &sweep.plan;
    let if_several = |label: &str| (plan.variants.len() > 1).then(|| label.to_owned());
    let paths = plan.axes.iter().map(|axis| axis.path.clone());
    let rows = sweep.points.iter().take(ROWS_AT_MOST).map(|point| {
        let values = plan.values_at(&point.at).map(|value| value.text.clone());
        let variant = if_several(&plan.variants[point.variant].label);
        (values.chain(variant).collect(), &point.outcome)
    });
    metric_table::one_per_row(paths.chain(if_several("variant")).collect(), rows.collect())
}

fn left_out(total: usize, shown: usize, noun: &str) -> Option<Block> {
    let rest = total.checked_sub(shown).filter(|&rest| rest > 0)?;
    let rest = counted(rest as f64, &format!("more {noun}"));
    Some(Block::Paragraph(format!("See sweep.csv for {rest}.")))
}

/// "base: 8 of 11 points pass, with cache.jitter at 15% to 50%."
pub(super) fn verdict(sweep: &Sweep, variant: usize) -> String {
    let label = &sweep.plan.variants[variant].label;
    let points: Vec<&Point> = sweep.points_of(variant).collect();
    if points.iter().all(|it| it.outcome.checks.is_empty()) {
        return format!("{label}: nothing was checked; add a [check] section or --check.");
    }
    let passing: Vec<&Point> = points
        .iter()
        .copied()
        .filter(|it| it.outcome.passed())
        .collect();
    let total = counted(points.len() as f64, "point");
    let region = match (passing.first(), sweep.plan.axes.as_slice()) {
        (None, _) => return format!("{label}: no point passed, of {total}."),
        (Some(_), [axis]) => format!("with {} at {}", axis.path, stretches(sweep, &passing)),
        (Some(first), _) => format!("the first at {}", sweep.plan.name(first)),
    };
    format!(
        "{label}: {} of {total} passed, {region}.",
        count(passing.len() as f64)
    )
}

/// The values of points on one axis, with long runs of neighbours as `15% to 50%`.
fn stretches(sweep: &Sweep, points: &[&Point]) -> String {
    const AT_MOST: usize = 20;
    let value = |point: &&Point| &sweep.plan.axes[0].values[point.at[0]];
    let neighbours = points.chunk_by(|one, next| one.at[0] + 1 == next.at[0]);
    let texts = neighbours.flat_map(|stretch| match stretch {
        [first, _, .., last] if value(first).quantity.is_some() => {
            vec![format!("{} to {}", value(first).text, value(last).text)]
        }
        _ => stretch.iter().map(|it| value(it).text.clone()).collect(),
    });
    let mut texts: Vec<String> = texts.collect();
    if texts.len() > AT_MOST {
        texts.splice(AT_MOST.., ["and others".to_owned()]);
    }
    texts.join(", ")
}

fn point_name(plan: &SweepPlan, point: &Point) -> String {
    let label = &plan.variants[point.variant].label;
    format!("{label} at {}", plan.name(point))
}

/// The failed checks of the variants that shut the gate.
fn failures(sweep: &Sweep) -> Vec<Block> {
    let plan = &sweep.plan;
    let shut = (0..plan.variants.len()).filter(|&variant| !sweep.variant_passed(variant));
    let mut blocks = Vec::new();
    for variant in shut {
        let failed = sweep.points_of(variant).filter(|it| !it.outcome.passed());
        for point in failed.clone().take(FAILED_POINTS_AT_MOST) {
            let (name, replay) = (point_name(plan, point), plan.replay(point));
            blocks.extend(checks::failures(&name, &point.outcome, &replay));
        }
        blocks.extend(left_out(
            failed.count(),
            FAILED_POINTS_AT_MOST,
            "failed point",
        ));
    }
    blocks
}

fn suite(sweep: &Sweep, variant: usize) -> Suite {
    let plan = &sweep.plan;
    let points = sweep.points_of(variant);
    let cases =
        points.flat_map(|it| checks::cases(&point_name(plan, it), &it.outcome, &plan.replay(it)));
    let mut cases: Vec<_> = cases.collect();
    if sweep.variant_passed(variant) {
        for case in cases.iter_mut().filter(|it| it.verdict == Verdict::Failed) {
            case.verdict = Verdict::Excused;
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
    passed: bool,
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
