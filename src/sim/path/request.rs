//! A request, from its arrival to its answer: each attempt, its deadline, and the retries.

use super::Path;
use super::fetch::{Answer, Fetch, Fetched, Owner};
use super::route::{Levels, Route};
use crate::fact::{Caller, Fact, Failure, Key, Observer, Served};
use crate::sim::agenda::{FetchId, RequestId, Timer};
use crate::sim::layer::{Fill, Verdict};
use crate::sim::traffic::Ingress;
use crate::time::Span;

/// Each attempt has an id of its own, so that its deadline dies with it.
#[derive(Clone, Copy)]
pub(super) struct Request {
    caller: Caller,
    retries: u16,
    state: RequestState,
}

#[derive(Clone, Copy)]
enum RequestState {
    /// With the fetch that its next attempt will begin.
    BackingOff(FetchId),
    Fetching(FetchId),
}

impl<O: Observer> Path<'_, O> {
    #[inline]
    pub fn arrive(&mut self, key: Key, ingress: Ingress) {
        let caller = Caller {
            group: key.group(),
            arrived: self.system.now(),
        };
        let route = self.router.draw(key, self.system.group_of(key), ingress);
        self.system.report(Fact::Arrived(caller));
        self.system.heat.add_reads(key, 1);
        self.retries.note_request(caller.arrived);
        let early = matches!(ingress, Ingress::Through { early: true, .. });
        let lookup = (route.path.first()).map(|front| {
            (
                front,
                self.system.read(front, route.place(front, key), early),
            )
        });
        // Most requests end here, and need no record of their own.
        if let Some((front, (Verdict::Fresh(value), Span::ZERO))) = lookup {
            self.system.report(Fact::LookedUp(caller, front, true));
            return self.serve(caller, key, Answer::found(value, front), true);
        }
        let (id, fetch) = self.record(caller, key, route, 0, RequestState::Fetching);
        let below = match lookup {
            Some((front, (verdict, takes))) => self.await_lookup(fetch, front, verdict, takes),
            None => Some(Levels::NONE),
        };
        if let Some(below) = below {
            self.descend(fetch, below);
        }
        self.set_deadline(id);
    }

    #[inline(always)]
    fn record(
        &mut self,
        caller: Caller,
        key: Key,
        route: Route,
        retries: u16,
        state: impl Fn(FetchId) -> RequestState,
    ) -> (RequestId, FetchId) {
        let id = self.requests.insert(Request {
            caller,
            retries,
            state: state(FetchId::default()),
        });
        let mut fetch = Fetch::new(key, route, caller.arrived, Owner::Request(id));
        fetch.is_retry = retries > 0;
        let fetch = self.fetches.insert(fetch);
        self.requests[id].state = state(fetch);
        (id, fetch)
    }

    /// For an attempt that has just begun, unless it is over already.
    #[inline]
    fn set_deadline(&mut self, id: RequestId) {
        if let Some(timeout) = self.system.scenario.app.timeout
            && self.requests.contains_key(id)
        {
            self.system
                .agenda
                .after(timeout, Timer::AttemptTimesOut(id));
        }
    }

    pub fn retry(&mut self, id: RequestId) {
        let request = &mut self.requests[id];
        if let RequestState::BackingOff(fetch) = request.state {
            request.state = RequestState::Fetching(fetch);
            self.system.report(Fact::Retried(request.caller));
            self.descend(fetch, self.fetches[fetch].route.path);
            self.set_deadline(id);
        }
    }

    pub fn time_out_attempt(&mut self, id: RequestId) {
        if let Some(RequestState::Fetching(fetch)) = self.requests.get(id).map(|it| it.state) {
            let (fetch, failure) = self.abandon(fetch, self.system.scenario.app.on_timeout);
            self.end_attempt(id, &fetch, Err(failure));
        }
    }

    #[inline(always)]
    pub(super) fn end_attempt(&mut self, id: RequestId, fetch: &Fetch, outcome: Fetched) {
        let request = self.requests.remove(id).expect("an attempt ends once");
        match outcome {
            Ok(answer) => self.serve(
                request.caller,
                fetch.key,
                answer,
                request.retries == 0 && !fetch.waited,
            ),
            Err(failure) => self.recover(request, fetch, failure),
        }
    }

    /// Falls back on an old value, or else tries again, or else fails the request.
    fn recover(
        &mut self,
        Request {
            caller, retries, ..
        }: Request,
        fetch: &Fetch,
        failure: Failure,
    ) {
        let (now, key, route) = (self.system.now(), fetch.key, fetch.route);
        self.system.report(Fact::AttemptFailed(caller, failure));
        if let Some(answer) = self.fallback(fetch) {
            let above = answer.from.map_or(Levels::NONE, |it| route.path.above(it));
            for level in above.upwards() {
                self.system
                    .fill(level, route.place(level, key), Fill::of(answer.value));
            }
            return self.serve(caller, key, answer, false);
        }
        let slept = || self.system.sleep.recent_requests(now);
        let Some(pause) = self.retries.plan(retries, now, slept) else {
            self.system.report(Fact::Failed(caller));
            return self.system.release_client(caller.group);
        };
        let (id, _) = self.record(caller, key, route, retries + 1, RequestState::BackingOff);
        self.system.agenda.after(pause, Timer::Retry(id));
    }

    /// `stale_if_error`: what the layers can offer a failed attempt now, the deepest first. An entry
    /// that XFetch passed over while fresh answers too, and that is no rescue.
    fn fallback(
        &self,
        &Fetch {
            key,
            route,
            passed_over,
            ..
        }: &Fetch,
    ) -> Option<Answer> {
        route.path.upwards().find_map(|level| {
            let layer = &self.system.layers[level as usize];
            let window = layer.settings(key).stale_if_error;
            let (value, stale) =
                layer.within(route.place(level, key), window, self.system.now())?;
            let rescued = stale || !passed_over.contains(level);
            let answer = Answer {
                stale,
                rescued,
                ..Answer::found(value, level)
            };
            (!rescued || window > Span::ZERO).then_some(answer)
        })
    }

    #[inline(always)]
    fn serve(&mut self, caller: Caller, key: Key, answer: Answer, hit: bool) {
        let system = &mut self.system;
        let age = system.now() - answer.value.born;
        let budget = system.group_of(key).traffic.stale_budget;
        let served = Served {
            by: answer.from,
            age,
            hit,
            rescued: answer.rescued,
            stale: answer.stale,
            outdated: system.source.has_outdated(key, answer.value),
            over_budget: budget.is_some_and(|budget| age > budget),
        };
        system.report(Fact::Served(caller, served));
        system.release_client(key.group());
    }

    pub fn leave_pending(&mut self) {
        for request in self.requests.values() {
            self.system.report(Fact::LeftPending(request.caller));
        }
    }
}
