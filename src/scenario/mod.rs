//! Text and overrides in; a checked, typed [`Scenario`] out.

mod api;
pub(crate) mod bundled;
mod model;

pub(crate) use api::{MAX_SWEEP_POINTS, Quantity, QuantityUnit, Vary, VaryValue};
pub use api::{Override, ScenarioError, ScenarioFile};
pub use model::Scenario;
pub(crate) use model::*;
