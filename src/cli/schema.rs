//! `stampede schema`.

use super::{Error, Exit, console};
use crate::scenario::json_schema;

/// Print the JSON Schema of scenario files, for completion and checking in editors
#[derive(clap::Args)]
pub(super) struct SchemaArgs {}

impl SchemaArgs {
    pub fn execute(self) -> Result<Exit, Error> {
        console::print(format!("{:#}\n", json_schema()))?;
        Ok(Exit::Done)
    }
}
