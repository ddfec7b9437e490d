//! Tests of the `stampede` command, a file per behaviour.

mod support;
