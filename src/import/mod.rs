//! Readers for the files that users bring. They know nothing of the model.

mod curve;
mod error;
mod snapshot;
mod summary;
mod timestamp;
mod trace;

pub(crate) use curve::{CurveOptions, RateCurve};
pub(crate) use error::ImportError;
pub(crate) use snapshot::{TtlSnapshot, Wave};
pub(crate) use summary::Summary;
pub(crate) use timestamp::Timestamp;
pub(crate) use trace::{Operation, OperationKind, Trace, TraceFormat};
