//! Findings, on a page and in JSON.

use serde::Serialize;

use super::Block;
use crate::scenario::Override;
use crate::study::{Finding, Variant};

pub(super) fn blocks(variants: &[Variant]) -> Vec<Block> {
    let blocks = variants.iter().flat_map(|variant| {
        variant.findings.iter().map(|finding| Block::Finding {
            headline: format!("Finding for {}: {}.", variant.label, finding.title),
            text: match finding.settings[..] {
                [] => format!("{} {}", finding.evidence, finding.advice),
                _ => format!("{} {} Try:", finding.evidence, finding.advice),
            },
            settings: finding.settings.iter().map(Override::to_toml).collect(),
        })
    });
    blocks.collect()
}

#[derive(Serialize)]
pub(super) struct FindingJson<'a> {
    kind: &'a str,
    title: &'a str,
    run: u32,
    evidence: &'a str,
    advice: &'a str,
    /// As `--set` takes them.
    set: Vec<String>,
}

impl<'a> From<&'a Finding> for FindingJson<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            kind: finding.kind,
            title: finding.title,
            run: finding.run,
            evidence: &finding.evidence,
            advice: &finding.advice,
            set: finding.settings.iter().map(Override::to_string).collect(),
        }
    }
}
