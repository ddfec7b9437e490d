//! The simulator: a scenario and a seed in, a [`Run`] out.

mod agenda;
mod cache;
mod calendar;
mod db;
mod defence;
mod engine;
mod fill;
mod keys;
mod random;
mod request;
mod script;
mod slab;
mod sleep;
mod source;
mod start;
mod steady;
mod traffic;

use crate::metrics::Run;
use crate::scenario::Scenario;

/// How to simulate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options<'a> {
    pub every_request: bool,
    /// Keep what charts need.
    pub detail: bool,
    /// Told the share of the run done, many times a second.
    pub watcher: Option<&'a (dyn Fn(f64) + Sync)>,
}

/// Why a run has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A trace could not be read back.
    #[error("cannot replay the trace: {0}")]
    Trace(#[from] std::io::Error),
}

pub(crate) fn simulate(
    scenario: &Scenario,
    seed: u64,
    options: Options<'_>,
) -> Result<Run, RunError> {
    engine::Simulation::new(scenario, random::Seed(seed), options)?.run(options)
}
