//! Text and overrides in; a checked, typed [`Scenario`] out.

mod model;

pub use model::Scenario;
pub(crate) use model::*;
