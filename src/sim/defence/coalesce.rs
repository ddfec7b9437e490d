//! `coalesce`: one load of a key at a time, whose outcome the others wait for and share.

use rustc_hash::FxHashMap;

use crate::scenario::{Coalesce, Level, Scope};
use crate::sim::engine::Simulation;
use crate::sim::request::{Fetch, FetchId, Outcome};
use crate::time::{Instant, Span};

/// The loads under way that others may join.
#[derive(Default)]
pub(in crate::sim) struct Flights {
    locks: FxHashMap<LockName, Holder>,
    /// Waiters stay with the load that they joined, even if its lock is taken over.
    waiters: FxHashMap<(FetchId, Level), Vec<FetchId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LockName {
    level: Level,
    key: u32,
    /// The site or instance that the lock is private to; 0 for the whole fleet.
    owner: u32,
}

#[derive(Clone, Copy)]
struct Holder {
    leader: FetchId,
    lapses: Instant,
}

impl LockName {
    fn new(fetch: &Fetch, level: Level, scope: Scope) -> Self {
        let owner = match (scope, level) {
            (Scope::Fleet, _) => 0,
            (Scope::Instance, Level::Edge) => fetch.route.site,
            (Scope::Instance, Level::Local | Level::Cache) => fetch.route.instance,
        };
        Self {
            level,
            key: fetch.key.id,
            owner,
        }
    }
}

impl Flights {
    pub(super) fn join(&mut self, leader: FetchId, level: Level, waiter: FetchId) {
        self.waiters
            .entry((leader, level))
            .or_default()
            .push(waiter);
    }
}

impl Simulation<'_> {
    /// The load that holds the lock which `fetch` would need at `level`.
    pub fn load_under_way(&self, fetch: &Fetch, level: Level) -> Option<FetchId> {
        let scope = self.settings(level, fetch.key).coalesce?.scope;
        let holder = self
            .flights
            .locks
            .get(&LockName::new(fetch, level, scope))?;
        (self.now() < holder.lapses).then_some(holder.leader)
    }

    /// Takes a lock that is free or has lapsed.
    pub fn take_lock(&mut self, id: FetchId, level: Level, coalesce: Coalesce) {
        let (now, fetch) = (self.now(), &mut self.fetches[id]);
        fetch.leads.insert(level);
        let holder = Holder {
            leader: id,
            lapses: now + coalesce.lock.ttl.unwrap_or(Span::FOREVER),
        };
        let lapsed = self
            .flights
            .locks
            .insert(LockName::new(fetch, level, coalesce.scope), holder);
        self.recorder.tally(fetch.key.group(), now).lock_takeovers += u64::from(lapsed.is_some());
    }

    /// Ends the load that `leader` led at `level`, and hands its outcome to the waiters.
    pub fn land(&mut self, id: FetchId, leader: &Fetch, level: Level, outcome: Outcome) {
        if let Some(coalesce) = self.settings(level, leader.key).coalesce {
            let name = LockName::new(leader, level, coalesce.scope);
            if self
                .flights
                .locks
                .get(&name)
                .is_some_and(|holder| holder.leader == id)
            {
                self.flights.locks.remove(&name);
            }
        }
        for waiter in self
            .flights
            .waiters
            .remove(&(id, level))
            .unwrap_or_default()
        {
            if self.is_waiting(waiter, level) {
                if self.fetches[waiter].place(level) == leader.place(level) {
                    self.fetches[waiter].fills.remove(level);
                }
                self.finish(waiter, outcome);
            }
        }
    }
}
