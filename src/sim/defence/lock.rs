//! `lock`: how a request waits for another's load. It is woken or it polls, and it may give up.

use crate::scenario::{Level, Lock};
use crate::sim::agenda::Timer;
use crate::sim::engine::Simulation;
use crate::sim::request::{Failure, FetchId, Purpose, Stage};

impl Simulation<'_> {
    pub fn is_waiting(&self, id: FetchId, level: Level) -> bool {
        self.fetches
            .get(id)
            .is_some_and(|fetch| fetch.waiting_at == Some(level))
    }

    pub fn wait_for(&mut self, leader: FetchId, id: FetchId, level: Level, lock: Lock) {
        let fetch = &mut self.fetches[id];
        fetch.stage = Stage::Idle;
        if let Purpose::Request(attempt) = &mut fetch.purpose {
            self.recorder
                .tally(fetch.key.group(), fetch.began)
                .coalesced += u64::from(!attempt.coalesced);
            (attempt.coalesced, attempt.waited) = (true, true);
        }
        if let (None, Some(patience)) = (fetch.waiting_at.replace(level), lock.wait) {
            self.agenda
                .after(patience, Timer::LockWaitTimesOut(id, level));
        }
        match lock.poll {
            Some(period) => self.agenda.after(period, Timer::Poll(id, level)),
            None => self.flights.join(leader, level, id),
        }
    }

    pub fn poll(&mut self, id: FetchId, level: Level) {
        if self.is_waiting(id, level) {
            self.look(id, level);
        }
    }

    /// The waiter fails, or loads without the lock and without looking again.
    pub fn give_up_waiting(&mut self, id: FetchId, level: Level) {
        if !self.is_waiting(id, level) {
            return;
        }
        let coalesce = self.settings(level, self.fetches[id].key).coalesce;
        if coalesce.is_some_and(|coalesce| coalesce.lock.then_fail) {
            self.finish(id, Err(Failure));
        } else {
            self.load(id, level);
        }
    }
}
