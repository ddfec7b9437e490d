//! A sweep's table, and what it concludes.

use crate::report::format::{count, counted};
use crate::report::{Block, PageTable, checks, metric_table, sentence};
use crate::study::{GridAxis, Point, Sweep, SweepPlan, SweptVariant};

/// A page is for reading, and a job summary may hold 1 MiB; the files have everything.
const ROWS_AT_MOST: usize = 150;
const FAILED_POINTS_AT_MOST: usize = 10;

pub(in crate::report) fn points(sweep: &Sweep) -> Vec<Block> {
    let mut blocks = vec![Block::Table(table(sweep))];
    blocks.extend(left_out(sweep.points.len(), ROWS_AT_MOST, "point"));
    blocks
}

/// What follows the table in the terminal, and comes first in `report.html`.
pub(in crate::report) fn conclusions(sweep: &Sweep) -> Vec<Block> {
    let variants = sweep.plan.variants.iter();
    let verdicts =
        variants
            .clone()
            .enumerate()
            .flat_map(|(variant, SweptVariant { label, .. })| {
                let idle = sweep.idle_axes(variant).map(move |GridAxis { path, .. }| {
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

fn table(sweep: &Sweep) -> PageTable {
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
pub(in crate::report) fn verdict(sweep: &Sweep, variant: usize) -> String {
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

pub(in crate::report) fn point_name(plan: &SweepPlan, point: &Point) -> String {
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
