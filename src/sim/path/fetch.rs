//! One key's trip: down the layers, behind a lock or to the database, and back up with a value that
//! fills the layers that were missed.

use super::Path;
use super::route::{Levels, Route};
use crate::fact::{Caller, Cause, Fact, Failure, Key, Level, Load, LockName, Observer, Reason};
use crate::scenario::{Lock, OnTimeout, Scope};
use crate::sim::agenda::{FetchId, QueryId, RequestId, Timer};
use crate::sim::database::QueryState;
use crate::sim::layer::{Fill, Ticket, Verdict};
use crate::sim::resource::Admission;
use crate::sim::source::Value;
use crate::time::{Instant, Span};

#[derive(Clone, Copy)]
pub(super) struct Fetch {
    key: Key,
    route: Route,
    /// For a request, when it arrived, whichever attempt this is.
    began: Instant,
    owner: Owner,
    state: FetchState,
    /// The layers that it will fill on its way back, and those where it took the lock.
    fills: Levels,
    leads: Levels,
    /// Those where XFetch made it pass over a fresh entry.
    pub passed_over: Levels,
    /// By layer: seconds from `began` to the miss. Ten million fetches may wait at once.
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
    /// It has a step to take at once.
    Moving,
    Looking(Level, Verdict),
    /// For another's load; if it polls, with the verdict of a look that is under way.
    Waiting(Level, Option<Verdict>),
    Querying(QueryId),
}

/// What a fetch does next, with no time passing.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Look(Level),
    AwaitLookup(Level, Verdict, Span),
    Miss(Level),
    Query,
    Finish(Outcome),
}

pub(super) type Outcome = Result<Answer, Failure>;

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

impl Step {
    #[inline]
    pub fn first_of(layers: Levels) -> Self {
        layers.first().map_or(Step::Query, Step::Look)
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
            state: FetchState::Moving,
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

    /// Notes that `level` is to be filled on the way back, and gives the step below it.
    #[inline]
    fn pass(&mut self, level: Level, now: Instant) -> Step {
        self.fills.insert(level);
        self.missed_after[level as usize] = (now - self.began).nanos() as f32 * 1e-9;
        self.state = FetchState::Moving;
        Step::first_of(self.route.path.below(level))
    }
}

impl<O: Observer> Path<'_, O> {
    /// Moves a fetch on until it must wait or is done, and then all that it has set going.
    pub(super) fn advance(&mut self, mut id: FetchId, mut step: Step) {
        loop {
            let next = match step {
                Step::Look(level) => Some(self.look(id, level)),
                Step::AwaitLookup(level, verdict, Span::ZERO) => {
                    Some(self.judge(id, level, verdict))
                }
                Step::AwaitLookup(level, verdict, takes) => {
                    self.await_lookup(id, level, verdict, takes)
                }
                Step::Miss(level) => self.miss(id, level),
                Step::Query => self.query(id),
                Step::Finish(outcome) => self.finish(id, outcome),
            };
            match next
                .map(|next| (id, next))
                .or_else(|| self.ready.pop_front())
            {
                Some(next) => (id, step) = next,
                None => return,
            }
        }
    }

    #[inline]
    fn look(&mut self, id: FetchId, level: Level) -> Step {
        let Fetch { route, key, .. } = self.fetches[id];
        let (verdict, takes) = self.system.read(level, route.place(level, key), false);
        Step::AwaitLookup(level, verdict, takes)
    }

    #[inline]
    fn await_lookup(
        &mut self,
        id: FetchId,
        level: Level,
        verdict: Verdict,
        takes: Span,
    ) -> Option<Step> {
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
        {
            self.advance(id, Step::AwaitLookup(level, verdict, Span::ZERO));
        }
    }

    #[inline]
    fn judge(&mut self, id: FetchId, level: Level, verdict: Verdict) -> Step {
        let Fetch { key, route, .. } = self.fetches[id];
        let found = match verdict {
            Verdict::Fresh(value) => Ok(Answer::found(value, level)),
            Verdict::Stale(value) => {
                self.refresh(key, route, level);
                Ok(Answer {
                    stale: true,
                    ..Answer::found(value, level)
                })
            }
            Verdict::Early(value) if self.lock_holder(key, route, level).is_some() => {
                Ok(Answer::found(value, level))
            }
            Verdict::Early(_) => {
                self.fetches[id].passed_over.insert(level);
                Err(Reason::Refresh.by(None))
            }
            Verdict::Miss(cause) => Err(cause),
        };
        let fetch = &mut self.fetches[id];
        if !matches!(fetch.owner, Owner::Refresh) && !fetch.is_waiting_at(level) {
            self.system
                .report(Fact::LookedUp(fetch.caller(), level, found.is_ok()));
        }
        match found {
            Ok(answer) => {
                // One that polls has missed here before.
                fetch.fills.remove(level);
                Step::Finish(Ok(answer))
            }
            Err(cause) => {
                fetch.cause = cause;
                Step::Miss(level)
            }
        }
    }

    /// Goes on below `level`, or waits for whoever is loading the key already.
    #[inline]
    fn miss(&mut self, id: FetchId, level: Level) -> Option<Step> {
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
        if self
            .fetches
            .get(id)
            .is_some_and(|it| it.is_waiting_at(level))
        {
            self.advance(id, Step::Look(level));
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
            return self.advance(id, Step::Finish(Err(Failure::NoLoad)));
        }
        self.system.report(Fact::LockIgnored(fetch.key));
        let below = fetch.pass(level, self.system.now());
        self.advance(id, below);
    }

    /// Reloads the entry at `level` in the background, unless such a load holds its lock.
    fn refresh(&mut self, key: Key, route: Route, level: Level) {
        if self.lock_holder(key, route, level).is_none() {
            let fetch = Fetch::new(key, route, self.system.now(), Owner::Refresh);
            (self.ready).push_back((self.fetches.insert(fetch), Step::Miss(level)));
        }
    }

    pub fn fire_refresh_timer(&mut self, level: Level, ticket: Ticket) {
        if let Some(place) = self.system.fire_refresh_timer(level, ticket) {
            let route = self.router.any_route(self.router.layers(place.key));
            self.refresh(place.key, route.through(level, place.copy), level);
        }
        if let Some((id, step)) = self.ready.pop_front() {
            self.advance(id, step);
        }
    }

    #[inline]
    fn query(&mut self, id: FetchId) -> Option<Step> {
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
            has_row,
        };
        let (query, admission) =
            (system.database).ask(id, fetch.route.instance, load, &mut system.observer);
        (fetch.state, fetch.waited) = (FetchState::Querying(query), true);
        match (admission, system.phase.db.wait_timeout) {
            (Admission::Refused, _) => return Some(Step::Finish(Err(Failure::NoConnection))),
            (Admission::Granted, _) => self.start_query(query),
            (Admission::Queued, Some(wait)) => {
                system.agenda.after(wait, Timer::PoolWaitTimesOut(query))
            }
            (Admission::Queued, None) => {}
        }
        self.settle_database();
        None
    }

    #[inline]
    fn start_query(&mut self, query: QueryId) {
        let (now, system) = (self.system.now(), &mut self.system);
        let read = |load: &Load| system.source.read(load.key, now);
        if let Some(takes) = system.database.start(query, read, &mut system.observer) {
            system.agenda.after(takes, Timer::QueryEnds(query));
        }
    }

    #[inline]
    pub(super) fn admit_waiting(&mut self, pool: u32) {
        while let Some(query) = self.system.database.admit(pool) {
            self.start_query(query);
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
            self.advance(id, Step::Finish(outcome));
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
            self.advance(id, Step::Finish(Err(Failure::NoConnection)));
        }
    }

    /// Parts a fetch from its attempt, and tells what it was late in. Only a load can run on.
    pub(super) fn abandon(&mut self, id: FetchId, fate: OnTimeout) -> (Fetch, Failure) {
        let fetch = self.fetches[id];
        let (failure, query) = match fetch.state {
            FetchState::Moving | FetchState::Looking(..) => (Failure::LateInLookup, None),
            FetchState::Waiting(..) => (Failure::LateBehindLock, None),
            FetchState::Querying(it) if self.system.database.is_queued(it) => {
                (Failure::LateInQueue, Some(it))
            }
            FetchState::Querying(it) => (Failure::LateInQuery, Some(it)),
        };
        let (is_loading, stores) = (
            query.is_some() || fetch.leads != Levels::NONE,
            fate == OnTimeout::Fill,
        );
        if is_loading && !stores {
            self.system.report(Fact::Abandoned(fetch.caller()));
        }
        self.fetches[id].owner = Owner::Nobody { stores };
        if !is_loading || fate == OnTimeout::Cancel {
            query.and_then(|query| self.leave_database(query));
            self.advance(id, Step::Finish(Err(Failure::NoLoad)));
        }
        (fetch, failure)
    }

    /// Fills the layers from the deepest up, and hands the outcome to the waiters and the owner.
    #[inline]
    fn finish(&mut self, id: FetchId, outcome: Outcome) -> Option<Step> {
        let (fetch, now) = (self.fetches.remove(id)?, self.system.now());
        let stores = !matches!(fetch.owner, Owner::Nobody { stores: false });
        for level in Level::ALL.into_iter().rev() {
            if let (Ok(Answer { value, .. }), true) =
                (outcome, stores && fetch.fills.contains(level))
            {
                let missed =
                    fetch.began + Span::from_seconds(fetch.missed_after[level as usize].into());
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
        None
    }

    fn release_lock(
        &mut self,
        id: FetchId,
        &Fetch { key, route, .. }: &Fetch,
        level: Level,
        outcome: Outcome,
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
                self.ready.push_back((id, Step::Finish(outcome)));
            }
        }
    }
}
