//! The faults that `stampede drill` plays, with their sizes.

use crate::time::Span;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Drill {
    pub name: &'static str,
    /// `None` if the file turns it off.
    pub fault: Option<Fault>,
}

impl Drill {
    pub const AS_IS: &str = "as-is";
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    None {
        lasts: Span,
    },
    Flush {
        share: f64,
    },
    Outage {
        lasts: Span,
        shards: u32,
        hangs: bool,
    },
    /// With no share, one key.
    HotKey {
        share: Option<f64>,
    },
    Deploy {
        share: f64,
        down: Span,
        every: Span,
    },
    SlowDb {
        lasts: Span,
        factor: f64,
    },
    DbErrors {
        lasts: Span,
        share: f64,
    },
    Surge {
        lasts: Span,
        factor: f64,
    },
}
