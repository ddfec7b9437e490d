//! The clock, and what is to happen when.

use super::cache::Ticket;
use super::calendar::Calendar;
use super::request::{Fetch, FetchId};
use super::slab::Slab;
use crate::scenario::Level;
use crate::time::{Instant, Span};

/// Something scheduled. A timer that no longer applies dies when its time comes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Timer {
    QueryEnds(FetchId),
    /// The first of the queries that share the cores may be done.
    CoresDue,
    LookupEnds(FetchId, Level),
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
    Retry(FetchId),
    Poll(FetchId, Level),
    AttemptTimesOut(FetchId),
    PoolWaitTimesOut(FetchId),
    LockWaitTimesOut(FetchId, Level),
}

/// An invalidation on its way to one copy of a layer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delete {
    pub level: Level,
    pub key: u32,
    pub copy: u32,
    pub version: u32,
}

/// The order of things within one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Endings,
    Events,
    Arrivals,
    Deadlines,
}

const TURNS: [Turn; 4] = [Turn::Endings, Turn::Events, Turn::Arrivals, Turn::Deadlines];

impl Timer {
    fn turn(self) -> Turn {
        use Timer::*;
        match self {
            QueryEnds(_) | CoresDue | LookupEnds(..) => Turn::Endings,
            SettingsChange(_) | Script | SourceChanges { .. } | Delete(_) | Refresh(..) => {
                Turn::Events
            }
            ClientAsks { .. } | Retry(_) | Poll(..) => Turn::Arrivals,
            AttemptTimesOut(_) | PoolWaitTimesOut(_) | LockWaitTimesOut(..) => Turn::Deadlines,
        }
    }
}

pub(super) struct Agenda {
    now: Instant,
    turn: Turn,
    end: Instant,
    timers: [Calendar<Timer>; 4],
    next: (Instant, Turn),
}

impl Agenda {
    pub fn new(end: Instant) -> Self {
        Self {
            now: Instant::START,
            turn: Turn::Events,
            end,
            timers: Default::default(),
            next: (Instant::NEVER, Turn::Deadlines),
        }
    }

    #[inline]
    pub fn now(&self) -> Instant {
        self.now
    }

    /// The latest expiry time that has had its turn.
    #[inline]
    pub fn expired_through(&self) -> Instant {
        self.now - Span::from_nanos(i64::from(self.turn == Turn::Endings))
    }

    #[inline]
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

    /// Moves on to the next timer, unless a request that arrives at `arrival` comes first.
    #[inline]
    pub fn pop_before(&mut self, arrival: Instant) -> Option<Timer> {
        if self.next > (arrival, Turn::Arrivals) {
            return None;
        }
        (self.now, self.turn) = self.next;
        let (_, timer) = self.timers[self.turn as usize].pop_through(self.now)?;
        self.find_next();
        Some(timer)
    }

    /// Most deadlines are met, and would otherwise take up memory for as long as they are set for.
    pub fn prune_deadlines(&mut self, fetches: &Slab<Fetch>) {
        use Timer::*;
        // An attempt's, a pool's, and a lock's in each layer.
        let most_live = fetches.len() * (2 + Level::ALL.len());
        self.timers[Turn::Deadlines as usize].prune(most_live, |timer| match *timer {
            AttemptTimesOut(id) | PoolWaitTimesOut(id) | LockWaitTimesOut(id, _) => {
                fetches.contains(id)
            }
            _ => true,
        });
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

    #[inline]
    pub fn advance_to_arrival(&mut self, arrival: Instant) {
        (self.now, self.turn) = (arrival, Turn::Arrivals);
    }
}
