//! Whether one variant is harder on users than another. Findings and advice both judge remedies so.

use std::cmp::Ordering;

use super::Variant;
use super::short::open_spell;
use crate::metrics::{Metric, Run};

/// Means of so many runs are equal if they are within a tenth, or two standard errors of a Poisson count.
pub(super) fn beyond_chance(one: f64, other: f64, runs: usize) -> Ordering {
    let larger = one.max(other);
    match (one - other).abs() > (0.1 * larger).max(2.0 * (larger / runs as f64).sqrt()) {
        true => one.total_cmp(&other),
        false => Ordering::Equal,
    }
}

/// Whether there was real harm `before`, and next to none is left.
pub(super) fn is_all_but_gone(after: f64, before: f64) -> bool {
    before >= 10.0 && after < (0.001 * before).max(0.5)
}

pub(super) fn harm(variant: &Variant) -> f64 {
    variant.runs.iter().map(Run::harm).sum::<f64>() / variant.runs.len() as f64
}

/// Whether a larger pool has made the slow requests slower still, as it does on too few cores.
pub(super) fn makes_users_wait(variant: &Variant, base: &Variant) -> bool {
    let [after, before] = [variant, base].map(|it| {
        it.outcome
            .stats(Metric::WorstLatencyP99Ms)
            .map_or(0.0, |it| it.mean)
    });
    variant.scenario.initial.connections() > base.scenario.initial.connections()
        && after > 1.1 * before + 1.0
}

/// Whether both are in trouble from about the same time to the end, and so can be compared.
pub(super) fn is_as_stuck(variant: &Variant, base: &Variant) -> bool {
    let spell = |it: &Variant| open_spell(it.worst_run().1).map(|it| it.stretch);
    (spell(variant).zip(spell(base)))
        .is_some_and(|(it, base)| it.length() >= base.length().scaled(0.9))
}

/// Whether a peak is within a standard deviation of the pool, so that other seeds could overflow it.
pub(super) fn only_just_fits(peak_demand: f64, connections: f64) -> bool {
    peak_demand + peak_demand.sqrt() > connections
}
