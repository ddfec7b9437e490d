//! The clock, and what is to happen when.

use super::calendar::Calendar;
use super::layer::Ticket;
use crate::fact::{EventId, Level};
use crate::time::{Instant, Span};

slotmap::new_key_type! {
    /// An id goes dead with its item, so timers need no cancelling.
    pub(super) struct RequestId;
    pub(super) struct FetchId;
    pub(super) struct QueryId;
}

/// Something scheduled. A timer that no longer applies dies when its time comes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Timer {
    QueryEnds(QueryId),
    /// The first of the queries that share the cores may be done.
    CoresDue,
    LookupEnds(FetchId, Level),
    Connected(QueryId),
    WorkEnds(RequestId),
    /// Those of a page's lookups that are plain hits.
    HitsEnd(RequestId),
    ShardServed(u32),
    /// The shard has gone down, or may be back.
    ShardChanges(u32),
    InstanceReturns(u32, EventId),
    /// Hits may have begun or ceased to matter.
    ReviewPace,
    EstimateHits,
    /// One of the requests that a group sleeps through is looked at.
    SampleLocals {
        group: u16,
    },
    /// A request of a sleeping group that is taken in turn, unless its draw is outdated.
    Steps {
        group: u16,
        draw: u32,
    },
    /// The change of settings with this index.
    SettingsChange(u32),
    Script,
    SourceChanges {
        group: u16,
    },
    Delete(Delete),
    Refresh(Level, Ticket),
    ClientAsks {
        group: u16,
    },
    Retry(RequestId),
    Poll(FetchId, Level),
    AttemptTimesOut(RequestId),
    LookupTimesOut(FetchId),
    PoolWaitTimesOut(QueryId),
    LockWaitTimesOut(FetchId, Level),
}

/// An invalidation on its way to one copy of a layer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delete {
    pub level: Level,
    pub key: u32,
    pub copy: u32,
    pub version: u32,
    pub event: Option<EventId>,
}

/// The order of things within one instant. Entries expire between the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Endings,
    Events,
    Arrivals,
    Deadlines,
}

const TURNS: [Turn; 4] = [Turn::Endings, Turn::Events, Turn::Arrivals, Turn::Deadlines];

impl Timer {
    #[inline]
    fn turn(self) -> Turn {
        use Timer::*;
        match self {
            QueryEnds(_) | CoresDue | LookupEnds(..) => Turn::Endings,
            Connected(_) | WorkEnds(_) | HitsEnd(_) | ShardServed(_) => Turn::Endings,
            ShardChanges(_) | InstanceReturns(..) | ReviewPace | EstimateHits => Turn::Events,
            SampleLocals { .. } => Turn::Events,
            SettingsChange(_) | Script | SourceChanges { .. } | Delete(_) | Refresh(..) => {
                Turn::Events
            }
            ClientAsks { .. } | Steps { .. } | Retry(_) | Poll(..) => Turn::Arrivals,
            AttemptTimesOut(_) | LookupTimesOut(_) | PoolWaitTimesOut(_) | LockWaitTimesOut(..) => {
                Turn::Deadlines
            }
        }
    }
}

pub(super) struct Agenda {
    pub now: Instant,
    end: Instant,
    timers: [Calendar<Timer>; 4],
    next: (Instant, Turn),
}

impl Agenda {
    pub fn new(end: Instant) -> Self {
        Self {
            now: Instant::START,
            end,
            timers: Default::default(),
            next: (Instant::NEVER, Turn::Deadlines),
        }
    }

    #[inline(always)]
    pub fn at(&mut self, time: Instant, timer: Timer) {
        if time < self.end {
            self.timers[timer.turn() as usize].push(time, timer);
            self.next = self.next.min((time, timer.turn()));
        }
    }

    #[inline]
    pub fn after(&mut self, delay: Span, timer: Timer) {
        self.at(self.now + delay, timer);
    }

    #[inline]
    pub fn next(&self) -> (Instant, Turn) {
        self.next
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Timer> {
        let (_, timer) = self.timers[self.next.1 as usize].pop_through(self.now)?;
        self.find_next();
        Some(timer)
    }

    /// Most deadlines are met, and would otherwise take up memory for as long as they are set for.
    pub fn prune_deadlines(&mut self, most_live: usize, is_live: impl Fn(&Timer) -> bool) {
        self.timers[Turn::Deadlines as usize].prune(most_live, is_live);
        self.find_next();
    }

    #[inline(always)]
    fn find_next(&mut self) {
        let firsts = TURNS.map(|turn| (self.timers[turn as usize].next(), turn));
        self.next = firsts
            .into_iter()
            .fold((Instant::NEVER, Turn::Deadlines), |next, first| {
                if first.0 < next.0 { first } else { next }
            });
    }
}
