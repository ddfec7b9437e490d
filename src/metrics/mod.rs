//! Counters, exact peaks, the timeline and histograms. They observe a run and know no policy.

mod run;
mod table;

pub(crate) use run::*;
pub use run::{Run, Status};
pub use table::Metric;
pub(crate) use table::{Metrics, Unit};
