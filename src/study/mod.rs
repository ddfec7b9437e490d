//! Many runs, in parallel: repeats, comparisons, sweeps and searches, and the checks on them.

mod assumption;
mod chapter;
mod check;
mod command_line;
mod comparison;
mod outcome;
mod runner;
mod stats;
mod stored;
mod subject;
mod sweep;

pub(crate) use assumption::assumption;
pub(crate) use chapter::{Chapter, ExpiryWave, Tier, tiers};
pub(crate) use check::CheckOutcome;
pub(crate) use command_line::CommandLine;
pub(crate) use comparison::{Candidate, Comparison, Variant};
pub(crate) use outcome::{Outcome, Trial};
pub use runner::run;
pub(crate) use runner::{Progress, Runner};
pub(crate) use stats::Stats;
pub(crate) use subject::Subject;
pub(crate) use sweep::{Axis, Point, Require, Sweep, SweepPlan, SweptVariant};
