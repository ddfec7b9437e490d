//! Counters, exact peaks, the timeline and histograms. They observe a run and know no policy.

mod cache;
mod close_up;
mod distribution;
mod per_second;
mod pool;
mod recorder;
mod run;
mod table;
mod tally;
mod timeline;

pub(crate) use cache::CacheMeter;
pub(crate) use per_second::PerSecond;
pub(crate) use recorder::{Ending, Recorder};
pub(crate) use run::*;
pub use run::{Run, Status};
pub use table::Metric;
pub(crate) use table::{Metrics, Unit};
pub(crate) use tally::{Served, Tally};
pub(crate) use timeline::{Frame, Rows};
