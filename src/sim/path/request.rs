//! A request, from its arrival to its answer: each attempt, its deadline, and the retries.

use super::Path;
use super::fetch::{Answer, Fetch, Outcome, Owner, Step};
use super::route::{Levels, Route};
use crate::fact::{Caller, Fact, Failure, Key, Observer, Served};
use crate::sim::agenda::{FetchId, RequestId, Timer};
use crate::sim::layer::{Fill, Verdict};
use crate::sim::traffic::Ingress;
use crate::time::{Instant, Span};

/// Each attempt has an id of its own, so that its deadline dies with it.
#[derive(Clone, Copy)]
pub(super) struct Request {
    key: Key,
    route: Route,
    arrived: Instant,
    retries: u16,
    state: RequestState,
}

#[derive(Clone, Copy)]
enum RequestState {
    /// Its next attempt has yet to begin.
    BackingOff,
    Fetching(FetchId),
}

impl Request {
    #[inline]
    fn caller(&self) -> Caller {
        let (group, arrived) = (self.key.group(), self.arrived);
        Caller { group, arrived }
    }
}

impl<O: Observer> Path<'_, O> {
    #[inline]
    pub fn arrive(&mut self, key: Key, ingress: Ingress) {
        let (arrived, state) = (self.system.now(), RequestState::BackingOff);
        let route = self.router.draw(key, self.system.group_of(key), ingress);
        let request = Request {
            key,
            route,
            arrived,
            retries: 0,
            state,
        };
        self.system.report(Fact::Arrived(request.caller()));
        self.system.heat.add_reads(key, 1);
        self.retries.note_request(arrived);
        let Some(front) = route.path.first() else {
            let id = self.requests.insert(request);
            return self.attempt(id, Step::Query);
        };
        let early = matches!(ingress, Ingress::Through { early: true, .. });
        match self.system.read(front, route.place(front, key), early) {
            // Most requests end here, and need no record of their own.
            (Verdict::Fresh(value), Span::ZERO) => {
                self.system
                    .report(Fact::LookedUp(request.caller(), front, true));
                self.serve(&request, Answer::found(value, front), true);
            }
            (verdict, takes) => {
                let id = self.requests.insert(request);
                self.attempt(id, Step::AwaitLookup(front, verdict, takes));
            }
        }
    }

    #[inline]
    fn attempt(&mut self, id: RequestId, first: Step) {
        let request = &mut self.requests[id];
        let mut fetch = Fetch::new(
            request.key,
            request.route,
            request.arrived,
            Owner::Request(id),
        );
        fetch.is_retry = request.retries > 0;
        let fetch = self.fetches.insert(fetch);
        request.state = RequestState::Fetching(fetch);
        self.advance(fetch, first);
        if let Some(timeout) = self.system.scenario.app.timeout
            && self.requests.contains_key(id)
        {
            self.system
                .agenda
                .after(timeout, Timer::AttemptTimesOut(id));
        }
    }

    pub fn retry(&mut self, id: RequestId) {
        let request = self.requests[id];
        self.backing_off -= 1;
        self.system.report(Fact::Retried(request.caller()));
        self.attempt(id, Step::first_of(request.route.path));
    }

    pub fn time_out_attempt(&mut self, id: RequestId) {
        if let Some(RequestState::Fetching(fetch)) = self.requests.get(id).map(|it| it.state) {
            let (fetch, failure) = self.abandon(fetch, self.system.scenario.app.on_timeout);
            self.end_attempt(id, &fetch, Err(failure));
        }
    }

    #[inline]
    pub(super) fn end_attempt(&mut self, id: RequestId, fetch: &Fetch, outcome: Outcome) {
        let request = self.requests.remove(id).expect("an attempt ends once");
        match outcome {
            Ok(answer) => self.serve(&request, answer, request.retries == 0 && !fetch.waited),
            Err(failure) => self.recover(request, fetch.passed_over, failure),
        }
    }

    /// Falls back on an old value, or else tries again, or else fails the request.
    fn recover(&mut self, request: Request, passed_over: Levels, failure: Failure) {
        let Request {
            key,
            route,
            retries,
            ..
        } = request;
        let (now, caller) = (self.system.now(), request.caller());
        self.system.report(Fact::AttemptFailed(caller, failure));
        if let Some(answer) = self.fallback(&request, passed_over) {
            let above = answer.from.map_or(Levels::NONE, |it| route.path.above(it));
            for level in above.iter().rev() {
                self.system
                    .fill(level, route.place(level, key), Fill::of(answer.value));
            }
            return self.serve(&request, answer, false);
        }
        let slept = || self.system.sleep.recent_requests(now);
        let Some(pause) = self.retries.plan(retries, now, slept) else {
            self.system.report(Fact::Failed(caller));
            return self.system.release_client(caller.group);
        };
        let (retries, state) = (retries + 1, RequestState::BackingOff);
        let id = self.requests.insert(Request {
            retries,
            state,
            ..request
        });
        self.backing_off += 1;
        self.system.agenda.after(pause, Timer::Retry(id));
    }

    /// `stale_if_error`: what the layers can offer a failed attempt now, the deepest first. An entry
    /// that XFetch passed over while fresh answers too, and that is no rescue.
    fn fallback(
        &self,
        &Request { key, route, .. }: &Request,
        passed_over: Levels,
    ) -> Option<Answer> {
        route.path.iter().rev().find_map(|level| {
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
    fn serve(&mut self, request: &Request, answer: Answer, hit: bool) {
        let (system, key) = (&mut self.system, request.key);
        let (age, budget) = (
            system.now() - answer.value.born,
            system.group_of(key).traffic.stale_budget,
        );
        let served = Served {
            by: answer.from,
            age,
            hit,
            rescued: answer.rescued,
            stale: answer.stale,
            outdated: system.source.has_outdated(key, answer.value),
            over_budget: budget.is_some_and(|budget| age > budget),
        };
        system.report(Fact::Served(request.caller(), served));
        system.release_client(key.group());
    }

    pub fn leave_pending(&mut self) {
        for request in self.requests.values() {
            self.system.report(Fact::LeftPending(request.caller()));
        }
    }
}
