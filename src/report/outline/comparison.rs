//! What a comparison concludes.

use crate::report::{Block, checks, findings};
use crate::study::{Comparison, Variant};

/// What follows the verdicts, in the terminal and in the answer of `report.html`.
pub(in crate::report) fn conclusions(comparison: &Comparison) -> Vec<Block> {
    let variants = || comparison.variants.iter();
    let mut blocks = findings::blocks(&comparison.variants);
    blocks.push(Block::List(variants().flat_map(passed_checks).collect()));
    blocks.extend(variants().flat_map(|it| checks::failures(&it.label, &it.outcome, &it.replay)));
    blocks
}

fn passed_checks(variant: &Variant) -> impl Iterator<Item = String> {
    let Variant { label, outcome, .. } = variant;
    let passed = outcome.checks.iter().filter(|check| check.passed());
    let texts = passed.map(|check| checks::describe(check, outcome.trials.len()));
    texts.map(move |text| format!("PASS {label}: {text}."))
}
