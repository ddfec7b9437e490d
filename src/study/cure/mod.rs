//! Tries each finding's remedies by running again with them, and keeps the least that is enough.

mod outcome;
mod score;
mod search;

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
        let mut proofs = Vec::new();
        for (finding, cure) in variant.findings.iter().zip(&cures) {
            let cure = cure.as_ref().map(|own| {
                // One value for one remedy: the strongest that any finding needs.
                let stronger = cures.iter().flatten().filter(|it| it.is_step_of_same(own));
                let strongest = stronger.max_by_key(|it| it.parts[0].1);
                strongest
                    .filter(|it| search.is_as_good(finding, it, own))
                    .unwrap_or(own)
            });
            proofs.push(cure.map(|it| (it.says(), it.settings(), search.proof(finding, it))));
        }
        for (finding, proof) in variant.findings.iter_mut().zip(proofs) {
            if !finding.remedies.is_empty() {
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

        let best = (tried.clone().find(|it| it.3.is_good(before)))
            .or(tried.min_by(|one, other| one.3.against(other.3)));
        let was_judged = |name: &str| ranked.iter().any(|(it, _)| it.label == name);
        let is_proven = matches!(finding.proof, Proof::Enough(_));
        let (cure, settings, proof) = match best.filter(|it| it.3.is_good(before) || !is_proven) {
            Some((ladder, variant, settings, score)) => (
                ladder.says.to_owned(),
                settings.to_vec(),
                outcome::proof(finding, score, base, variant),
            ),
            None if finding.proof != Proof::Untried
                || !finding.remedies.iter().all(|it| was_judged(&it.name))
                || finding.remedies.is_empty() =>
            {
                return finding.clone();
            }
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
