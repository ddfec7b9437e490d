//! Why a run went badly, and what to try. Each finding is one file and one line below.

mod case;
mod room;
mod strain;

mod age_renewed;
mod budget_exceeded;
mod cold_start;
mod collapse;
mod duplicate_loads;
mod evictions;
mod expiry_wave;
mod hot_key;
mod lapsed_lock;
mod mass_miss;
mod passing_overload;
mod retry_amplification;
mod short_deadline;
mod small_pool;

pub(super) use budget_exceeded::{Excess, excesses};
use case::Case;

use super::Variant;
use crate::scenario::Override;

/// In the order that they are shown: the outcome, its cause, what fed it, then staleness.
const OF_THE_WORST_RUN: [fn(&Case<'_>) -> Option<Finding>; 13] = [
    collapse::find,
    small_pool::find,
    passing_overload::find,
    short_deadline::find,
    expiry_wave::find,
    cold_start::find,
    mass_miss::find,
    hot_key::find,
    lapsed_lock::find,
    duplicate_loads::find,
    retry_amplification::find,
    evictions::find,
    age_renewed::find,
];

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    /// Its name for programs.
    pub kind: &'static str,
    pub title: &'static str,
    /// The number of the run that the evidence is from.
    pub run: u32,
    pub evidence: String,
    /// What helps, and what does not.
    pub advice: String,
    /// The settings to try together.
    pub settings: Vec<Override>,
}

pub(super) fn findings(variant: &Variant) -> Vec<Finding> {
    let (number, run) = variant.worst_run();
    let case = Case::new(&variant.scenario, number, run);
    let found = OF_THE_WORST_RUN.iter().filter_map(|find| find(&case));
    found.chain(budget_exceeded::find(variant)).collect()
}
