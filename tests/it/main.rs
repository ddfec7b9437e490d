//! Tests of the `stampede` command, a file per behaviour.

mod gate;
mod printed;
mod repeatable;
mod result_files;
mod shards;
mod support;
mod sweep;
