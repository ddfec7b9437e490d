//! What a comparison concludes.

use crate::report::{Block, checks, findings};
use crate::study::Variant;

/// What follows the verdicts, in the terminal and in the answer of `report.html`.
pub(in crate::report) fn conclusions(variants: &[Variant]) -> Vec<Block> {
    let mut blocks = findings::blocks(variants);
    let variants = || variants.iter();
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
