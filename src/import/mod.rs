//! Readers for the files that users bring. They know nothing of the model.

mod snapshot;
mod trace;

pub(crate) use snapshot::TtlSnapshot;
pub(crate) use trace::{Operation, OperationKind, Trace};
