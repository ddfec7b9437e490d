//! The simulator: a scenario and a seed in, a [`Run`] out.

use crate::metrics::Run;
use crate::scenario::Scenario;

/// How to simulate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options<'a> {
    pub every_request: bool,
    /// Keep what charts need.
    pub detail: bool,
    /// Told the share of the run done, many times a second; `false` abandons the run.
    pub watcher: Option<&'a (dyn Fn(f64) -> bool + Sync)>,
}

/// Why a run has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The run was told to stop.
    #[error("interrupted")]
    Interrupted,
    /// A trace could not be read back.
    #[error("cannot replay the trace: {0}")]
    Trace(#[from] std::io::Error),
}

pub(crate) fn simulate(_: &Scenario, _seed: u64, _: Options<'_>) -> Result<Run, RunError> {
    Err(RunError::Interrupted)
}
