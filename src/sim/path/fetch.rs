//! One key's trip: down the layers, behind a lock or to the database, and back up with a value that
//! fills the layers that were missed.

use super::Path;
use super::route::{Levels, Route};
use crate::fact::{
    Caller, Cause, Fact, Failure, Key, Level, Load, LockName, Observer, Place, Reason,
};
use crate::scenario::{Lock, OnTimeout, Scope};
use crate::sim::agenda::{FetchId, QueryId, RequestId, Timer};
use crate::sim::database::QueryState;
use crate::sim::layer::{Fill, Ticket, Verdict};
use crate::sim::resource::Admission;
use crate::sim::source::Value;
use crate::time::{Instant, Span};

#[derive(Clone, Copy)]
pub(super) struct Fetch {
    pub key: Key,
    pub route: Route,
    /// For a request, when it arrived, whichever attempt this is.
    began: Instant,
    owner: Owner,
    state: FetchState,
    /// The layers that it will fill on its way back, and those where it took the lock.
    fills: Levels,
    leads: Levels,
    /// Those where XFetch made it pass over a fresh entry.
    pub passed_over: Levels,
    /// By layer: nanoseconds from `began` to the miss. Ten million fetches may wait at once.
    missed_after: [f32; 3],
    /// Why the last layer that it tried could not answer.
    cause: Cause,
    pub is_retry: bool,
    /// For the database or a lock, so that it is no hit.
    pub waited: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Request(RequestId),
    /// `stale_while_revalidate` or `refresh_timer`.
    Refresh,
    /// Its attempt has timed out, and the load runs on.
    Nobody {
        stores: bool,
    },
}

#[derive(Clone, Copy)]
enum FetchState {
    /// It is between two steps, or its attempt has yet to begin.
    Idle,
    Looking(Level, Verdict),
    /// For another's load; if it polls, with the verdict of a look that is under way.
    Waiting(Level, Option<Verdict>),
    Querying(QueryId),
}

/// What a fetch that another has set going is to do.
#[derive(Clone, Copy)]
pub(super) enum Ready {
    Refresh(Level),
    Finish(Fetched),
}

pub(super) type Fetched = Result<Answer, Failure>;

#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub value: Value,
    /// `None` for the database.
    pub from: Option<Level>,
    /// The entry that gave it was past its TTL.
    pub stale: bool,
    pub rescued: bool,
}

impl Answer {
    #[inline]
    pub fn found(value: Value, from: impl Into<Option<Level>>) -> Self {
        let (from, stale, rescued) = (from.into(), false, false);
        Self {
            value,
            from,
            stale,
            rescued,
        }
    }
}

impl Fetch {
    #[inline]
    pub fn new(key: Key, route: Route, began: Instant, owner: Owner) -> Self {
        Self {
            key,
            route,
            began,
            owner,
            state: FetchState::Idle,
            fills: Levels::NONE,
            leads: Levels::NONE,
            passed_over: Levels::NONE,
            missed_after: [0.0; 3],
            cause: Reason::Refresh.by(None),
            is_retry: false,
            waited: false,
        }
    }

    #[inline]
    fn caller(&self) -> Caller {
        let (group, arrived) = (self.key.group(), self.began);
        Caller { group, arrived }
    }

    fn is_waiting_at(&self, level: Level) -> bool {
        matches!(self.state, FetchState::Waiting(at, _) if at == level)
    }

    /// Notes that `level` is to be filled on the way back, and gives the layers below it.
    #[inline]
    fn pass(&mut self, level: Level, now: Instant) -> Levels {
        self.fills.insert(level);
        self.missed_after[level as usize] = (now - self.began).nanos() as f32;
        self.state = FetchState::Idle;
        self.route.path.below(level)
    }
}

impl<O: Observer> Path<'_, O> {
    /// Looks in each of `layers` until one answers or the fetch must wait. Below them it queries.
    #[inline]
    pub(super) fn descend(&mut self, id: FetchId, mut layers: Levels) {
        while let Some(level) = layers.first() {
            let Fetch { route, key, .. } = self.fetches[id];
            let (verdict, takes) = self.system.read(level, route.place(level, key), false);
            match self.await_lookup(id, level, verdict, takes) {
                Some(below) => layers = below,
                None => return,
            }
        }
        self.query(id);
    }

    /// Like `judge` and `miss`, it returns the layers below if the fetch goes on to them at once.
    #[inline(always)]
    pub(super) fn await_lookup(
        &mut self,
        id: FetchId,
        level: Level,
        verdict: Verdict,
        takes: Span,
    ) -> Option<Levels> {
        if takes == Span::ZERO {
            return self.judge(id, level, verdict);
        }
        let state = &mut self.fetches[id].state;
        *state = match state {
            FetchState::Waiting(..) => FetchState::Waiting(level, Some(verdict)),
            _ => FetchState::Looking(level, verdict),
        };
        self.system
            .agenda
            .after(takes, Timer::LookupEnds(id, level));
        None
    }

    pub fn end_lookup(&mut self, id: FetchId, level: Level) {
        if let Some(FetchState::Looking(at, verdict) | FetchState::Waiting(at, Some(verdict))) =
            self.fetches.get(id).map(|fetch| fetch.state)
            && at == level
            && let Some(below) = self.judge(id, level, verdict)
        {
            self.descend(id, below);
        }
    }

    #[inline(always)]
    fn judge(&mut self, id: FetchId, level: Level, verdict: Verdict) -> Option<Levels> {
        let Fetch { key, route, .. } = self.fetches[id];
        let is_hit = match verdict {
            Verdict::Fresh(_) | Verdict::Stale(_) => true,
            Verdict::Early(_) => self.lock_holder(key, route, level).is_some(),
            Verdict::Miss(_) => false,
        };
        let fetch = &mut self.fetches[id];
        if !matches!(fetch.owner, Owner::Refresh) && !fetch.is_waiting_at(level) {
            self.system
                .report(Fact::LookedUp(fetch.caller(), level, is_hit));
        }
        match verdict {
            Verdict::Miss(cause) => fetch.cause = cause,
            Verdict::Early(_) if !is_hit => {
                fetch.passed_over.insert(level);
                fetch.cause = Reason::Refresh.by(None);
            }
            Verdict::Fresh(value) | Verdict::Early(value) | Verdict::Stale(value) => {
                // One that polls has missed here before.
                fetch.fills.remove(level);
                let stale = matches!(verdict, Verdict::Stale(_));
                if stale {
                    self.refresh(key, route, level);
                }
                self.finish(
                    id,
                    Ok(Answer {
                        stale,
                        ..Answer::found(value, level)
                    }),
                );
                return None;
            }
        }
        self.miss(id, level)
    }

    /// Goes on below `level`, or waits for whoever is loading the key already.
    #[inline(always)]
    fn miss(&mut self, id: FetchId, level: Level) -> Option<Levels> {
        let (Fetch { key, route, .. }, now) = (self.fetches[id], self.system.now());
        if let Some((name, lock)) = self.lock(key, route, level) {
            if let Some(leader) = self.locks.holder(name, now) {
                self.wait_for(leader, id, level, lock);
                return None;
            }
            (self.locks).take(name, id, lock.ttl, now, &mut self.system.observer);
            self.fetches[id].leads.insert(level);
        }
        Some(self.fetches[id].pass(level, now))
    }

    #[inline(never)]
    pub(super) fn resume(&mut self, id: FetchId, ready: Ready) {
        match ready {
            Ready::Finish(outcome) => self.finish(id, outcome),
            Ready::Refresh(level) => {
                if let Some(below) = self.miss(id, level) {
                    self.descend(id, below);
                }
            }
        }
    }

    /// The lock on loading `key` at `level`, if the layer coalesces.
    #[inline]
    fn lock(&self, key: Key, route: Route, level: Level) -> Option<(LockName, Lock)> {
        let coalesce = self.system.settings(level, key).coalesce?;
        let owner = match (coalesce.scope, level) {
            (Scope::Fleet, _) => 0,
            (Scope::Instance, Level::Edge) => route.site,
            (Scope::Instance, Level::Local | Level::Cache) => route.instance,
        };
        Some((LockName { level, key, owner }, coalesce.lock))
    }

    fn lock_holder(&self, key: Key, route: Route, level: Level) -> Option<FetchId> {
        (self.locks).holder(self.lock(key, route, level)?.0, self.system.now())
    }

    fn wait_for(&mut self, leader: FetchId, id: FetchId, level: Level, lock: Lock) {
        let (fetch, system) = (&mut self.fetches[id], &mut self.system);
        if let (Owner::Request(_), false) = (fetch.owner, fetch.waited) {
            system.report(Fact::Coalesced(fetch.caller()));
        }
        if let Some(patience) = lock.wait.filter(|_| !fetch.is_waiting_at(level)) {
            system
                .agenda
                .after(patience, Timer::LockWaitTimesOut(id, level));
        }
        fetch.pass(level, system.now());
        (fetch.state, fetch.waited) = (FetchState::Waiting(level, None), true);
        match lock.poll {
            Some(period) => system.agenda.after(period, Timer::Poll(id, level)),
            None => self.locks.join(leader, level, id),
        }
    }

    pub fn poll(&mut self, id: FetchId, level: Level) {
        if let Some(fetch) = self.fetches.get(id).filter(|it| it.is_waiting_at(level)) {
            self.descend(id, fetch.route.path.from(level));
        }
    }

    /// The waiter fails, or loads without the lock and without looking again.
    pub fn time_out_lock_wait(&mut self, id: FetchId, level: Level) {
        let Some(fetch) = self
            .fetches
            .get_mut(id)
            .filter(|it| it.is_waiting_at(level))
        else {
            return;
        };
        let coalesce = self.system.settings(level, fetch.key).coalesce;
        if coalesce.is_some_and(|it| it.lock.then_fail) {
            return self.finish(id, Err(Failure::NoLoad));
        }
        self.system.report(Fact::LockIgnored(fetch.key));
        let below = fetch.pass(level, self.system.now());
        self.descend(id, below);
    }

    /// Reloads the entry at `level` in the background, unless such a load holds its lock.
    fn refresh(&mut self, key: Key, route: Route, level: Level) {
        if self.lock_holder(key, route, level).is_none() {
            let fetch = Fetch::new(key, route, self.system.now(), Owner::Refresh);
            (self.ready).push_back((self.fetches.insert(fetch), Ready::Refresh(level)));
        }
    }

    pub fn fire_refresh_timer(&mut self, level: Level, ticket: Ticket) {
        if let Some(place) = self.system.fire_refresh_timer(level, ticket) {
            let route = self.router.any_route(self.router.layers(place.key));
            self.refresh(place.key, route.through(level, place.copy), level);
        }
    }

    #[inline]
    fn query(&mut self, id: FetchId) {
        let (fetch, system) = (&mut self.fetches[id], &mut self.system);
        let (key, asked, is_retry) = (fetch.key, system.now(), fetch.is_retry);
        let has_row = !system.source.read(key, asked).missing;
        let cause = match self.router.layers(key).last() {
            None => Reason::Uncached.by(None),
            Some(last) if !fetch.fills.contains(last) => {
                Reason::Uncached.by(system.bypass_event(last, key))
            }
            Some(last) if !has_row && system.settings(last, key).negative_ttl.is_none() => {
                Reason::Missing.by(None)
            }
            Some(_) => fetch.cause,
        };
        let load = Load {
            key,
            asked,
            cause,
            is_retry,
            is_duplicate: false,
        };
        let (query, admission) =
            (system.database).ask(id, fetch.route.instance, load, &mut system.observer);
        (fetch.state, fetch.waited) = (FetchState::Querying(query), true);
        match (admission, system.phase.db.wait_timeout) {
            (Admission::Refused, _) => return self.finish(id, Err(Failure::NoConnection)),
            (Admission::Granted, _) => _ = self.start_query(query),
            (Admission::Queued, Some(wait)) => {
                system.agenda.after(wait, Timer::PoolWaitTimesOut(query))
            }
            (Admission::Queued, None) => {}
        }
        self.settle_database();
    }

    #[inline]
    fn start_query(&mut self, query: QueryId) -> Key {
        let (now, system) = (self.system.now(), &mut self.system);
        let read = |load: &Load| system.source.read(load.key, now);
        let (key, takes) = system.database.start(query, read, &mut system.observer);
        if let Some(takes) = takes {
            system.agenda.after(takes, Timer::QueryEnds(query));
        }
        key
    }

    #[inline]
    pub(super) fn admit_waiting(&mut self, pool: u32) {
        while let Some(query) = self.system.database.admit(pool) {
            // After a wait, what the query's end will touch is no longer in the processor's cache.
            let key = self.start_query(query);
            self.system.touch(Level::Cache, Place { key, copy: 0 });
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
    fn leave_database(&mut self, id: QueryId) -> Option<(FetchId, QueryState)> {
        let system = &mut self.system;
        let query = (system.database).end(id, system.now(), &mut system.observer)?;
        self.admit_waiting(query.pool);
        self.settle_database();
        Some((query.fetch, query.state))
    }

    pub fn end_query(&mut self, query: QueryId) {
        if let Some((id, QueryState::Running(value))) = self.leave_database(query) {
            let outcome = match self.system.database.draw_error() {
                true => Err(Failure::QueryError),
                false => Ok(Answer::found(value, None)),
            };
            self.finish(id, outcome);
        }
    }

    pub fn check_cores(&mut self) {
        match self.system.database.finished(self.system.now()) {
            Some(query) => self.end_query(query),
            None => self.settle_database(),
        }
    }

    pub fn time_out_pool_wait(&mut self, query: QueryId) {
        if self.system.database.is_queued(query)
            && let Some((id, _)) = self.leave_database(query)
        {
            self.finish(id, Err(Failure::NoConnection));
        }
    }

    /// Parts a fetch from its attempt, and tells what it was late in. Only a load can run on.
    pub(super) fn abandon(&mut self, id: FetchId, fate: OnTimeout) -> (Fetch, Failure) {
        let fetch = self.fetches[id];
        let (failure, query) = match fetch.state {
            FetchState::Idle | FetchState::Looking(..) => (Failure::LateInLookup, None),
            FetchState::Waiting(..) => (Failure::LateBehindLock, None),
            FetchState::Querying(it) if self.system.database.is_queued(it) => {
                (Failure::LateInQueue, Some(it))
            }
            FetchState::Querying(it) => (Failure::LateInQuery, Some(it)),
        };
        let is_loading = query.is_some() || fetch.leads != Levels::NONE;
        let stores = fate == OnTimeout::Fill;
        if is_loading && !stores {
            self.system.report(Fact::Abandoned(fetch.caller()));
        }
        self.fetches[id].owner = Owner::Nobody { stores };
        if !is_loading || fate == OnTimeout::Cancel {
            query.and_then(|query| self.leave_database(query));
            self.finish(id, Err(Failure::NoLoad));
        }
        (fetch, failure)
    }

    /// Fills the layers from the deepest up, and hands the outcome to the waiters and the owner.
    #[inline]
    fn finish(&mut self, id: FetchId, outcome: Fetched) {
        let fetch = self.fetches.remove(id).expect("a fetch ends once");
        let now = self.system.now();
        let stores = !matches!(fetch.owner, Owner::Nobody { stores: false });
        for level in fetch.route.path.upwards() {
            if let (Ok(Answer { value, .. }), true) =
                (outcome, stores && fetch.fills.contains(level))
            {
                let missed =
                    fetch.began + Span::from_nanos(fetch.missed_after[level as usize] as i64);
                let fill = Fill {
                    load_time: Some(now - missed),
                    ..Fill::of(value)
                };
                self.system
                    .fill(level, fetch.route.place(level, fetch.key), fill);
            }
            if fetch.leads.contains(level) {
                self.release_lock(id, &fetch, level, outcome);
            }
        }
        match (fetch.owner, outcome) {
            (Owner::Request(request), _) => self.end_attempt(request, &fetch, outcome),
            (Owner::Refresh, Err(_)) => self.system.report(Fact::RefreshFailed(fetch.key)),
            (Owner::Refresh, Ok(_)) | (Owner::Nobody { .. }, _) => {}
        }
    }

    fn release_lock(
        &mut self,
        id: FetchId,
        &Fetch { key, route, .. }: &Fetch,
        level: Level,
        outcome: Fetched,
    ) {
        let (name, _) = self.lock(key, route, level).expect("it took this lock");
        for id in (self.locks).release(name, id, self.system.now(), &mut self.system.observer) {
            if let Some(waiter) = self
                .fetches
                .get_mut(id)
                .filter(|it| it.is_waiting_at(level))
            {
                if waiter.route.place(level, key) == route.place(level, key) {
                    waiter.fills.remove(level);
                }
                self.ready.push_back((id, Ready::Finish(outcome)));
            }
        }
    }
}
