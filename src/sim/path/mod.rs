//! What travels through the system. `request` takes a caller from arrival to answer, and `fetch`
//! takes one key down the layers and back. Both are the same in either pace.

mod fetch;
mod request;
mod retry;
mod route;

use std::collections::VecDeque;

use fetch::{Fetch, Ready};
use request::Request;
use retry::Retries;
use route::Router;
use slotmap::SlotMap;

use super::agenda::{FetchId, RequestId, Timer};
use super::locks::Locks;
use super::random::Seed;
use super::system::System;
use crate::fact::{Level, Observer};
use crate::scenario::Phase;

pub(super) struct Path<'a, O> {
    pub system: System<'a, O>,
    requests: SlotMap<RequestId, Request>,
    fetches: SlotMap<FetchId, Fetch>,
    /// Fetches that another has set going, which wait their turn so that nothing re-enters.
    ready: VecDeque<(FetchId, Ready)>,
    locks: Locks,
    router: Router,
    retries: Retries,
}

impl<'a, O: Observer> Path<'a, O> {
    pub fn new(system: System<'a, O>, seed: Seed) -> Self {
        Self {
            requests: SlotMap::default(),
            fetches: SlotMap::default(),
            ready: VecDeque::new(),
            locks: Locks::default(),
            router: Router::new(system.scenario, seed),
            retries: Retries::new(&system.scenario.app, seed),
            system,
        }
    }

    /// The requests and loads under way.
    #[inline]
    pub fn backlog(&self) -> usize {
        self.fetches.len()
    }

    /// Does all that the last step has left to do.
    #[inline(always)]
    pub fn follow_up(&mut self) {
        while let Some((id, ready)) = self.ready.pop_front() {
            self.resume(id, ready);
        }
        self.system.follow_up();
    }

    /// Puts new settings in force, and uses any new connections and cores.
    pub fn enter(&mut self, phase: &'a Phase) {
        self.system.enter(phase);
        self.router.enter(phase);
        (0..self.system.database.pools()).for_each(|pool| self.admit_waiting(pool));
        self.settle_database();
    }

    pub fn prune_deadlines(&mut self) {
        // An attempt's, a pool's, and a lock's in each layer.
        let most_live = self.fetches.len() * (2 + Level::ALL.len());
        self.system
            .agenda
            .prune_deadlines(most_live, |timer| match *timer {
                Timer::AttemptTimesOut(id) => self.requests.contains_key(id),
                Timer::PoolWaitTimesOut(id) => self.system.database.is_queued(id),
                Timer::LockWaitTimesOut(id, _) => self.fetches.contains_key(id),
                _ => true,
            });
    }
}
