//! Many runs, in parallel: repeats, comparisons, sweeps and searches, and the checks on them.

mod assumption;
mod axis;
mod chapter;
mod check;
mod command_line;
mod comparison;
mod findings;
mod grid;
mod merge;
mod outcome;
mod remedy;
mod runner;
mod shard;
mod stats;
mod stored;
mod subject;
mod sweep;
mod tune;

pub(crate) use assumption::assumption;
pub(crate) use axis::Axis;
pub(crate) use chapter::{Chapter, ExpiryWave, Tier, tiers};
pub(crate) use check::CheckOutcome;
pub(crate) use command_line::CommandLine;
pub(crate) use comparison::{Candidate, Comparison, Variant};
pub(crate) use findings::Finding;
use findings::findings;
pub(crate) use grid::{Grid, StudyError};
pub(crate) use merge::{MergeError, merge};
pub(crate) use outcome::{Outcome, Trial};
pub(crate) use runner::{Progress, Runner};
pub use runner::{run, run_every_request};
pub(crate) use shard::{Shard, Share};
pub(crate) use stats::Stats;
pub(crate) use subject::Subject;
pub(crate) use sweep::{Point, Require, Sweep, SweepPlan, SweptVariant};
pub(crate) use tune::{Attempt, Tuned, Tuning};
