//! The state of one trip through the layers.

use crate::scenario::Level;
use crate::sim::cache::Verdict;
use crate::sim::keys::{Key, Place};
use crate::sim::slab;
use crate::sim::source::Value;
use crate::time::{Instant, Span};

pub(in crate::sim) type FetchId = slab::Id;

/// A trip down the layers for one key, and back with a value: an attempt of a request, or a load
/// in the background.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Fetch {
    pub key: Key,
    pub route: Route,
    /// For a request, when it arrived, whichever attempt this is.
    pub began: Instant,
    pub purpose: Purpose,
    pub stage: Stage,
    /// The layer at which it waits, or polls, for another's load.
    pub waiting_at: Option<Level>,
    /// The layers that it does not bypass.
    pub path: Levels,
    /// Those that it will fill on its way back.
    pub fills: Levels,
    /// Those where it took the lock.
    pub leads: Levels,
    /// Those where XFetch made it pass over a fresh entry.
    pub struck: Levels,
    /// By layer: seconds from `began` to the miss. Ten million of these may wait at once.
    missed_after: [f32; 3],
}

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) enum Purpose {
    Request(Attempt),
    Refresh,
    /// Its attempt has timed out, and the load runs on.
    Abandoned {
        stores: bool,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Attempt {
    pub retries: u16,
    /// For the database or a lock, so that it is no hit.
    pub waited: bool,
    pub coalesced: bool,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) enum Stage {
    /// Between steps, or waiting for a lock or for its back-off to pass.
    Idle,
    Looking(Level, Verdict),
    Queued {
        duplicate: bool,
    },
    Running(Value),
}

impl Fetch {
    #[inline]
    pub fn new(key: Key, route: Route, path: Levels, began: Instant, purpose: Purpose) -> Self {
        Self {
            key,
            route,
            began,
            purpose,
            stage: Stage::Idle,
            waiting_at: None,
            path,
            fills: Levels::NONE,
            leads: Levels::NONE,
            struck: Levels::NONE,
            missed_after: [0.0; 3],
        }
    }

    #[inline]
    pub fn place(&self, level: Level) -> Place {
        self.route.place(level, self.key)
    }

    /// Whether a value on its way back is stored at `level`.
    #[inline]
    pub fn stores_at(&self, level: Level) -> bool {
        self.fills.contains(level) && !matches!(self.purpose, Purpose::Abandoned { stores: false })
    }

    pub fn is_queued(&self) -> bool {
        matches!(self.stage, Stage::Queued { .. })
    }

    pub fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running(_))
    }

    #[inline]
    pub fn note_wait(&mut self) {
        if let Purpose::Request(attempt) = &mut self.purpose {
            attempt.waited = true;
        }
    }

    #[inline]
    pub fn note_miss(&mut self, level: Level, now: Instant) {
        self.fills.insert(level);
        self.missed_after[level as usize] = (now - self.began).nanos() as f32 * 1e-9;
    }

    /// How long it has taken to get a value for `level`.
    #[inline]
    pub fn load_time(&self, level: Level, now: Instant) -> Span {
        now - self.began - Span::from_seconds(self.missed_after[level as usize].into())
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Route {
    pub site: u32,
    pub instance: u32,
}

impl Route {
    #[inline]
    pub fn place(self, level: Level, key: Key) -> Place {
        let copy = [self.site, self.instance, 0][level as usize];
        Place { key, copy }
    }

    /// This route, but by way of one copy of a layer.
    #[inline]
    pub fn through(self, level: Level, copy: u32) -> Self {
        match level {
            Level::Edge => Self { site: copy, ..self },
            Level::Local => Self {
                instance: copy,
                ..self
            },
            Level::Cache => self,
        }
    }
}

/// A set of layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) struct Levels(u8);

impl Levels {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn contains(self, level: Level) -> bool {
        self.0 & 1 << level as u8 != 0
    }

    #[inline]
    pub fn insert(&mut self, level: Level) {
        self.0 |= 1 << level as u8;
    }

    #[inline]
    pub fn remove(&mut self, level: Level) {
        self.0 &= !(1 << level as u8);
    }

    #[inline]
    pub fn first(self) -> Option<Level> {
        Level::ALL.get(self.0.trailing_zeros() as usize).copied()
    }

    /// Those nearer the client than `level`.
    #[inline]
    pub fn above(self, level: Level) -> Self {
        Self(self.0 & ((1 << level as u8) - 1))
    }

    /// Those nearer the database than `level`.
    #[inline]
    pub fn below(self, level: Level) -> Self {
        Self(self.0 & !((2 << level as u8) - 1))
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Level> {
        Level::ALL
            .into_iter()
            .filter(move |&level| self.contains(level))
    }
}

impl FromIterator<Level> for Levels {
    fn from_iter<I: IntoIterator<Item = Level>>(levels: I) -> Self {
        let mut set = Self::NONE;
        levels.into_iter().for_each(|level| set.insert(level));
        set
    }
}
