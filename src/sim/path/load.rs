//! A fetch at the database: the breaker, the pool, the query, and what can go wrong with each.

use super::fetch::{Answer, Fetch, FetchState};
use super::{Path, Ready};
use crate::fact::{Cause, Fact, Failure, Level, Load, Observer, Place, Reason};
use crate::sim::agenda::{FetchId, QueryId, Timer};
use crate::sim::database::Query;
use crate::sim::resource::Admission;
use crate::time::Span;

impl<O: Observer> Path<'_, O> {
    /// Asks for one query, which also loads the keys of the `riders`.
    #[inline]
    pub(super) fn load(&mut self, id: FetchId, riders: &[FetchId]) {
        let (fetch, now) = (&self.fetches[id], self.system.now());
        let (key, instance) = (fetch.key, fetch.route.instance);
        let load = Load {
            key,
            asked: now,
            cause: self.cause(fetch),
            is_retry: fetch.is_retry,
            is_duplicate: false,
        };
        let system = &mut self.system;
        if !system.app.admits_load(instance, id, now) {
            system.report(Fact::Rejected(key.group()));
            return self.refuse_load(id, riders, Failure::BreakerOpen);
        }
        let (query, admission) = (system.database).ask(id, instance, load, &mut system.observer);
        if admission == Admission::Refused {
            system.app.judge_load(instance, id, true, now);
            return self.refuse_load(id, riders, Failure::NoConnection);
        }
        for &rider in riders {
            let fetch = &mut self.fetches[rider];
            (fetch.state, fetch.waited) = (FetchState::Querying(query), true);
            fetch.is_written_off = true;
            (system.database).add_rider(query, rider, fetch.key, &mut system.observer);
        }
        let fetch = &mut self.fetches[id];
        (fetch.state, fetch.waited) = (FetchState::Querying(query), true);
        if fetch.is_abandoned {
            self.write_off(id);
        }
        match (admission, self.system.database.wait_timeout(key.group())) {
            (Admission::Granted, _) => self.connect(query, false),
            (_, Some(wait)) => self
                .system
                .agenda
                .after(wait, Timer::PoolWaitTimesOut(query)),
            (_, None) => {}
        }
        self.settle_database();
    }

    /// Why the layer next to the database could not answer.
    #[inline(always)]
    fn cause(&self, fetch: &Fetch) -> Cause {
        let (key, system) = (fetch.key, &self.system);
        let is_missing = || system.source.read(key, system.now()).is_missing();
        match self.router.layers(key).last() {
            None => Reason::Uncached.by(None),
            Some(_) if fetch.is_cut_off() => fetch.cause,
            Some(last) if !fetch.fills.contains(last) => {
                Reason::Uncached.by(system.bypass_event(last, key))
            }
            Some(last) if is_missing() && system.settings(last, key).negative_ttl.is_none() => {
                Reason::Missing.by(None)
            }
            Some(_) => fetch.cause,
        }
    }

    #[cold]
    fn refuse_load(&mut self, id: FetchId, riders: &[FetchId], failure: Failure) {
        self.ready.extend(
            riders
                .iter()
                .map(|&rider| Ready::Finish(rider, Err(failure))),
        );
        self.finish(id, Err(failure));
    }

    #[inline(always)]
    fn connect(&mut self, id: QueryId, has_waited: bool) {
        let system = &mut self.system;
        match system
            .database
            .connect(id, system.agenda.now, &mut system.observer)
        {
            Ok(Span::ZERO) => self.run_query(id, has_waited),
            Ok(takes) => system.agenda.after(takes, Timer::Connected(id)),
            Err(query) => {
                self.conclude(id, &query, Some(Failure::ServerFull));
                (self.ready).push_back(Ready::Finish(query.fetch, Err(Failure::ServerFull)));
            }
        }
    }

    #[inline(always)]
    fn run_query(&mut self, id: QueryId, has_waited: bool) {
        let system = &mut self.system;
        let Some((key, takes)) = system.database.run(id, &system.source, system.agenda.now) else {
            return;
        };
        if let Some(takes) = takes {
            system.agenda.after(takes, Timer::QueryEnds(id));
        }
        // After a wait, what the query's end will touch is no longer in the processor's cache.
        if has_waited {
            system.touch(Level::Cache, Place { key, copy: 0 });
        }
    }

    pub fn end_connecting(&mut self, id: QueryId) {
        self.run_query(id, false);
        self.settle_database();
    }

    #[inline]
    pub(super) fn admit_waiting(&mut self, pool: u32) {
        while let Some(query) = self.system.database.admit(pool) {
            self.connect(query, true);
        }
    }

    #[inline]
    pub(super) fn settle_database(&mut self) {
        let system = &mut self.system;
        if let Some(due) = (system.database).settle(system.now(), &mut system.observer) {
            system.agenda.at(due, Timer::CoresDue);
        }
    }

    /// Ends a query, done or not, and gives its connection to the next in line.
    #[inline]
    fn leave_database(&mut self, id: QueryId) -> Option<Query> {
        let system = &mut self.system;
        let query = (system.database).end(id, system.now(), &mut system.observer)?;
        self.admit_waiting(query.pool);
        self.settle_database();
        Some(query)
    }

    /// Tells the breaker and the riders how a query has ended.
    #[inline(always)]
    fn conclude(&mut self, id: QueryId, query: &Query, failure: Option<Failure>) {
        let system = &mut self.system;
        if system.scenario.app.breaker.is_some() && !query.is_late {
            let failed = failure.is_some_and(|it| it != Failure::Crashed)
                || self.fetches[query.fetch].is_abandoned;
            (system.app).judge_load(query.instance, query.fetch, failed, system.agenda.now);
        }
        for rider in system.database.take_riders(id, query).into_iter().flatten() {
            let answer = rider
                .value
                .filter(|_| failure.is_none())
                .map(|value| Answer::found(value, None));
            let outcome = answer.ok_or(failure.unwrap_or(Failure::NoLoad));
            self.ready.push_back(Ready::Finish(rider.fetch, outcome));
        }
    }

    pub fn end_query(&mut self, id: QueryId) {
        let Some((query, Some(value))) = self.leave_database(id).map(|it| (it, it.value())) else {
            return;
        };
        let failure = match (
            self.system.database.draw_error(),
            self.system.app.draw_crash(),
        ) {
            (_, true) => Some(Failure::Crashed),
            (true, _) => Some(Failure::QueryError),
            _ => None,
        };
        self.conclude(id, &query, failure);
        self.finish(
            query.fetch,
            failure.map_or(Ok(Answer::found(value, None)), Err),
        );
    }

    pub fn check_cores(&mut self) {
        match self.system.database.finished(self.system.now()) {
            Some(query) => self.end_query(query),
            None => self.settle_database(),
        }
    }

    pub fn time_out_pool_wait(&mut self, id: QueryId) {
        if self.system.database.is_queued(id)
            && let Some(query) = self.leave_database(id)
        {
            self.conclude(id, &query, Some(Failure::NoConnection));
            self.finish(query.fetch, Err(Failure::NoConnection));
        }
    }

    /// The deadline of the query's attempt has passed, which the breaker takes for a failure.
    pub(super) fn time_out_load(&mut self, id: QueryId, is_cancelled: bool) {
        let system = &mut self.system;
        if let Some(query) = system.database.mark_late(id) {
            (system.app).judge_load(query.instance, query.fetch, true, system.agenda.now);
        }
        if is_cancelled && let Some(query) = self.leave_database(id) {
            self.conclude(id, &query, Some(Failure::Cancelled));
        }
    }
}
