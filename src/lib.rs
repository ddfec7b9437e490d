//! A cache-stampede simulator. A [`Scenario`] describes traffic, caches and a database; simulating
//! it gives a [`Run`].

mod import;
mod metrics;
mod scenario;
mod sim;
mod time;

pub use metrics::{Metric, Run, Status};
pub use scenario::{Override, Scenario, ScenarioError, ScenarioFile};
pub use sim::RunError;
