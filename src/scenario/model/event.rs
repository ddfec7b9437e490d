//! Things done to the system at set times.

use super::Level;
use crate::fact::EventId;
use crate::time::{Instant, Span};

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub id: EventId,
    pub name: String,
    pub schedule: Schedule,
    pub over: Span,
    /// Index into the groups; `None` for each group that has the layer.
    pub group: Option<usize>,
    pub level: Level,
    pub pick: Pick,
    pub is_planned: bool,
    pub action: Action,
}

impl Event {
    /// Whether it befalls the system, so that nobody can move or spread it.
    pub fn is_fault(&self) -> bool {
        match self.action {
            Action::Write { .. } | Action::Change { .. } => false,
            Action::Flush { .. } | Action::Restart { .. } => {
                !self.is_planned && self.over == Span::ZERO
            }
            Action::Outage(_) | Action::ClockJump(_) => true,
        }
    }

    /// From the start of a repeat until all that it took down is back.
    pub fn length(&self) -> Span {
        self.over
            + match self.action {
                Action::Restart { down, .. } => down,
                Action::Outage(outage) => outage.lasts,
                _ => Span::ZERO,
            }
    }
}

/// An event that changes settings.
#[derive(Clone, Debug)]
pub(crate) struct SetInForce {
    pub id: EventId,
    pub schedule: Schedule,
    /// [`Span::FOREVER`] without `for`.
    pub lasts: Span,
    pub group: Option<usize>,
    /// What it sets, such as `db.latency`.
    pub paths: Vec<String>,
}

impl SetInForce {
    /// When it next leaves, if it is in force just before `now`.
    pub fn leaves(&self, now: Instant) -> Option<Instant> {
        let Schedule { every, times, .. } = self.schedule;
        let last = match every.is_some_and(|every| every <= self.lasts) {
            true => self.schedule.at + every?.scaled((times? - 1) as f64),
            false => self.schedule.last_before(now)?,
        };
        Some(last + self.lasts).filter(|&it| it < Instant::NEVER)
    }
}

/// When an event acts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub at: Instant,
    /// Above zero.
    pub every: Option<Span>,
    /// How often a repeating event acts in all; `None` for until the end.
    pub times: Option<u64>,
}

impl Schedule {
    pub fn count_before(self, end: Instant) -> u64 {
        let room = (end - self.at).nanos().max(0) as u64;
        let fitting = self
            .every
            .map_or(room.min(1), |every| room.div_ceil(every.nanos() as u64));
        fitting.min(self.times.unwrap_or(u64::MAX))
    }

    /// Repeats count from 0.
    pub fn nth(self, repeat: u64) -> Instant {
        self.at + Span::from_nanos(self.every.unwrap_or(Span::ZERO).nanos() * repeat as i64)
    }

    pub fn last_before(self, end: Instant) -> Option<Instant> {
        Some(self.nth(self.count_before(end).checked_sub(1)?))
    }

    pub fn moments_before(self, end: Instant) -> impl Iterator<Item = Instant> {
        (0..self.count_before(end)).map(move |repeat| self.nth(repeat))
    }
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
        down: Span,
    },
    Outage(Outage),
    ClockJump(Span),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outage {
    pub shards: u32,
    /// [`Span::FOREVER`] without `for`.
    pub lasts: Span,
    pub hangs: bool,
    pub keeps_data: bool,
}

/// How many of `items` a share stands for: the nearest count, but one rather than none.
pub(crate) fn picked(share: f64, items: u32) -> u32 {
    ((share * f64::from(items)).round() as u32).max(u32::from(share > 0.0))
}
