//! Things done to the system at set times.

use super::Level;
use crate::time::{Instant, Span};

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub name: String,
    pub at: Instant,
    /// Above zero.
    pub every: Option<Span>,
    /// How often a repeating event acts in all; `None` for until the end.
    pub times: Option<u64>,
    pub over: Span,
    /// Index into the groups; `None` for each group that has the layer.
    pub group: Option<usize>,
    pub level: Level,
    pub pick: Pick,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Same,
    Next,
    Hottest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Write {
        share: f64,
        ttl: Option<Span>,
    },
    Flush {
        share: f64,
    },
    Change {
        share: f64,
    },
    /// A share of the instances, whatever the event's layer.
    Restart {
        share: f64,
    },
    ClockJump(Span),
}

/// How many of `items` a share stands for: the nearest count, but one rather than none.
pub(crate) fn picked(share: f64, items: u32) -> u32 {
    ((share * f64::from(items)).round() as u32).max(u32::from(share > 0.0))
}
