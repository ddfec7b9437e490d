//! Tries each finding's remedies by running again with them, and keeps the least that is enough.

mod score;
mod search;

use std::collections::HashMap;

use score::Score;
use search::Search;

use super::runner::in_parallel;
use super::{Finding, Proof, Runner, Variant};
use crate::scenario::Override;
use crate::sim::RunError;

/// In a run's steps, of which a core does a few million a second: the most for one that is still tried,
/// and what the trials of a variant may always take. Otherwise they take what its own runs took.
const COSTLY: u64 = 10_000_000;
const ALLOWANCE: u64 = 4_000_000;

impl Runner<'_> {
    pub fn try_remedies(&self, variants: &mut [Variant]) -> Result<(), RunError> {
        in_parallel(variants, |variant| self.cure(variant)).map(drop)
    }

    fn cure(&self, variant: &mut Variant) -> Result<(), RunError> {
        let cost = variant.worst_run().1.evidence.steps.max(1);
        if cost > COSTLY {
            return Ok(());
        }
        let mut search = Search::new(
            *self,
            variant,
            ALLOWANCE.max(cost * variant.runs.len() as u64),
        );
        let mut cures = Vec::new();
        for (position, finding) in variant.findings.iter().enumerate() {
            cures.push(search.cure(finding, variant.findings.len() - position)?);
        }
        // One value for one remedy: the strongest that any finding needs.
        let mut strongest = HashMap::new();
        for cure in cures
            .iter()
            .flatten()
            .flatten()
            .filter(|it| it.parts.len() == 1)
        {
            let known = strongest
                .entry(cure.parts[0].0.name.clone())
                .or_insert(cure.clone());
            if cure.parts[0].1 > known.parts[0].1 {
                *known = cure.clone();
            }
        }
        let mut proofs = Vec::new();
        for (finding, cure) in variant.findings.iter().zip(cures) {
            proofs.push(cure.map(|cure| {
                let cure = cure?;
                let shared = strongest
                    .get(&cure.parts[0].0.name)
                    .filter(|_| cure.parts.len() == 1);
                let cure = shared
                    .filter(|it| search.still_helps(finding, it))
                    .unwrap_or(&cure);
                Some((cure.says(), cure.settings(), search.proof(finding, cure)))
            }));
        }
        for (finding, proof) in variant.findings.iter_mut().zip(proofs) {
            if let Some(proof) = proof {
                (finding.cure, finding.settings, finding.proof) =
                    proof.unwrap_or((String::new(), Vec::new(), Proof::NothingHelps));
            }
        }
        Ok(())
    }
}

/// Gives each finding the first of its remedies that is enough for it, or else the best, out of those that
/// `advise` has `ranked`. So one page has one value for each.
pub(super) fn adopt(base: &Variant, ranked: &[(&Variant, &[Override])]) -> Vec<Finding> {
    let adopted = base.findings.iter().map(|finding| {
        let before = Score::of(finding, base, base);
        let tried = finding.remedies.iter().filter_map(|ladder| {
            let &(variant, settings) = ranked.iter().find(|(it, _)| it.label == ladder.name)?;
            let score = Score::of(finding, base, variant);
            (score.is_enough() || score.against(before).is_lt())
                .then_some((ladder, variant, settings, score))
        });
        let is_good = |score: Score| score.is_enough() || score.spares_users(before);
        let best = (tried.clone().find(|it| is_good(it.3)))
            .or(tried.min_by(|one, other| one.3.against(other.3)));
        let (cure, settings, proof) = match best {
            Some((ladder, variant, settings, score)) => (
                ladder.says.to_owned(),
                settings.to_vec(),
                search::proof(score, base, variant),
            ),
            None if finding.remedies.is_empty() || ranked.is_empty() => return finding.clone(),
            None => (String::new(), Vec::new(), Proof::NothingHelps),
        };
        Finding {
            cure,
            settings,
            proof,
            ..finding.clone()
        }
    });
    adopted.collect()
}
