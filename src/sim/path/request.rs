//! A request, from its arrival to its answer: each attempt, its deadline, and the retries.

use rand::Rng as _;

use super::Path;
use super::fetch::{Answer, Fetch, Fetched, Owner};
use super::page::Page;
use super::route::{Levels, Route};
use crate::fact::{Caller, Fact, Failure, Key, Level, Observer, Place, Served};
use crate::sim::agenda::{FetchId, RequestId, Timer};
use crate::sim::layer::{Fill, Verdict};
use crate::sim::sleep::HeadStart;
use crate::sim::traffic::{Ingress, PageKeys};
use crate::time::{Instant, Span};

/// Each attempt has an id of its own, so that its deadline dies with it.
pub(super) struct Request {
    pub caller: Caller,
    pub retries: u16,
    pub stage: Stage,
    /// Its deadline has passed, and the server goes on with it for nobody.
    pub is_abandoned: bool,
    pub instance: u32,
    /// What it will spend in its worker before it reads.
    pub work: Span,
    pub job: Job,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// It backs off, or is at the edge.
    Outside,
    Queued,
    Working,
    Reading,
}

pub(super) enum Job {
    Key(FetchId),
    Page(Box<Page>),
}

/// What a request is answered with.
#[derive(Clone, Copy)]
pub(super) struct Reply {
    /// `None` for the database.
    pub by: Option<Level>,
    pub born: Instant,
    pub hit: bool,
    pub rescued: bool,
    pub stale: bool,
    pub outdated: bool,
}

impl<O: Observer> Path<'_, O> {
    /// Tells whether the request is over, and has left nothing to follow up.
    #[inline(always)]
    pub fn arrive(&mut self, key: Key, ingress: Ingress) -> bool {
        if !self.is_direct {
            self.arrive_at_app(key, ingress, None);
            return false;
        }
        let (caller, route) = self.note_arrival(key, ingress, self.system.now());
        self.system.heat.add_reads(key, 1);
        let lookup = self.look_in_front(key, route, ingress.is_early());
        // Most requests end here, and need no record of their own.
        if let Some((front, Verdict::Fresh(value), Span::ZERO)) = lookup {
            self.system.report(Fact::LookedUp(caller, front, true));
            self.serve(caller, self.reply(key, Answer::found(value, front), true));
            return !self.system.settings(front, key).sliding;
        }
        let (id, fetch) = self.record_key(caller, key, route, 0, Span::ZERO);
        if let (true, Some((front, ..))) = (ingress.is_early(), lookup) {
            self.fetches[fetch].is_chosen = self.system.settings(front, key).xfetch.is_none();
        }
        if !route.path.contains(Level::Edge) {
            self.requests[id].stage = Stage::Reading;
            let system = &mut self.system;
            (system.app).take_worker(route.instance, caller.arrived, &mut system.observer);
        }
        self.go_on(fetch, route.path, lookup);
        self.set_deadline(id, caller.arrived);
        false
    }

    /// Takes up a request whose stream has woken, and which may have arrived a while ago.
    #[inline(never)]
    pub fn wake(&mut self, place: Place, ingress: Ingress) {
        let system = &mut self.system;
        if !system.sleep.traces_back(place.key.group()) {
            self.arrive(place.key, ingress);
        } else if let Some(head_start) = system.sleep.trace_back(place, system.agenda.now) {
            self.arrive_at_app(place.key, ingress, Some(head_start));
        }
    }

    /// [`Self::arrive`], for callers that are not worth a copy of it.
    #[inline(never)]
    pub fn ask(&mut self, key: Key, ingress: Ingress) {
        self.arrive(key, ingress);
    }

    #[inline(never)]
    fn arrive_at_app(&mut self, key: Key, ingress: Ingress, head_start: Option<HeadStart>) {
        let arrived = head_start.map_or(self.system.now(), |it| it.arrived);
        let (caller, route) = self.note_arrival(key, ingress, arrived);
        let work = match (head_start, ingress) {
            (Some(_), _) => Span::ZERO,
            (None, Ingress::After(work, _)) => work,
            (None, _) => self.system.app.draw_work(),
        };
        let fan_out = self.system.group_of(key).traffic.fan_out;
        let id = if fan_out.keys == 1 {
            self.system.heat.add_reads(key, 1);
            let (id, fetch) = self.record_key(caller, key, route, 0, work);
            self.fetches[fetch].is_chosen = ingress.is_early();
            id
        } else {
            let keys = head_start.map_or_else(
                || PageKeys {
                    seed: self.page_rng.next_u64(),
                    position: 0,
                    rank: self.system.keys.rank(key),
                },
                |it| it.keys,
            );
            let mut page = Page::new(keys, fan_out, route, ingress.is_early());
            if let Some(head_start) = head_start {
                self.skip_hits(caller, &mut page, head_start);
            }
            self.record(caller, 0, route, work, Job::Page(page))
        };
        self.begin_attempt(id, arrived);
    }

    #[inline(always)]
    fn note_arrival(&mut self, key: Key, ingress: Ingress, arrived: Instant) -> (Caller, Route) {
        let caller = Caller {
            group: key.group(),
            arrived,
        };
        let route = self.router.draw(key, self.system.group_of(key), ingress);
        self.system.report(Fact::Arrived(caller));
        self.retries.note_request(self.system.now());
        (caller, route)
    }

    #[inline(always)]
    pub(super) fn record(
        &mut self,
        caller: Caller,
        retries: u16,
        route: Route,
        work: Span,
        job: Job,
    ) -> RequestId {
        self.requests.insert(Request {
            caller,
            retries,
            stage: Stage::Outside,
            is_abandoned: false,
            instance: route.instance,
            work,
            job,
        })
    }

    #[inline(always)]
    fn record_key(
        &mut self,
        caller: Caller,
        key: Key,
        route: Route,
        retries: u16,
        work: Span,
    ) -> (RequestId, FetchId) {
        let id = self.record(caller, retries, route, work, Job::Key(FetchId::default()));
        let mut fetch = Fetch::new(key, route, caller.arrived, Owner::Request(id));
        fetch.is_retry = retries > 0;
        let fetch = self.fetches.insert(fetch);
        self.requests[id].job = Job::Key(fetch);
        (id, fetch)
    }

    fn begin_attempt(&mut self, id: RequestId, began: Instant) {
        if let Job::Key(fetch) = self.requests[id].job
            && self.fetches[fetch].route.path.contains(Level::Edge)
        {
            self.descend(fetch, self.fetches[fetch].route.path);
        } else if self.enter_instance(id) {
            self.read_keys(id);
        }
        self.set_deadline(id, began);
    }

    /// For an attempt that has just begun, unless it is over already.
    #[inline]
    fn set_deadline(&mut self, id: RequestId, began: Instant) {
        if let Some(timeout) = self.system.scenario.app.timeout
            && self.requests.contains_key(id)
        {
            (self.system.agenda).at(began + timeout, Timer::AttemptTimesOut(id));
        }
    }

    pub fn retry(&mut self, id: RequestId) {
        self.system.report(Fact::Retried(self.requests[id].caller));
        self.begin_attempt(id, self.system.now());
    }

    pub fn time_out_attempt(&mut self, id: RequestId) {
        let Some(request) = self.requests.get_mut(id) else {
            return;
        };
        request.is_abandoned = true;
        let Request {
            caller,
            retries,
            stage,
            ..
        } = *request;
        let late = match stage {
            Stage::Queued => Some(Failure::LateInBacklog),
            Stage::Working => Some(Failure::LateInWork),
            Stage::Outside | Stage::Reading => None,
        };
        match request.job {
            Job::Key(fetch) => {
                let (fetch, failure) = self.abandon(fetch, stage != Stage::Outside);
                self.recover_key(caller, retries, &fetch, late.unwrap_or(failure));
            }
            Job::Page(_) => self.time_out_page(id, late),
        }
    }

    /// Takes in the outcome of one of an attempt's fetches.
    #[inline(always)]
    pub(super) fn fetched(&mut self, id: RequestId, fetch: &Fetch, outcome: Fetched) {
        if let Job::Page(_) = self.requests[id].job {
            return self.add_to_page(id, fetch, outcome);
        }
        let Request {
            caller,
            retries,
            is_abandoned,
            ..
        } = self.end_attempt(id);
        match outcome {
            _ if is_abandoned => {}
            Ok(answer) => self.serve(
                caller,
                self.reply(fetch.key, answer, retries == 0 && !fetch.waited),
            ),
            Err(failure) => self.recover_key(caller, retries, fetch, failure),
        }
    }

    /// Falls back on an old value, or else tries again, or else fails the request.
    fn recover_key(&mut self, caller: Caller, retries: u16, fetch: &Fetch, failure: Failure) {
        self.system.report(Fact::AttemptFailed(caller, failure));
        if let Some(reply) = self.rescue(fetch, failure) {
            return self.serve(caller, reply);
        }
        if let Some((pause, work)) = self.plan_retry(caller, retries) {
            let (id, _) = self.record_key(caller, fetch.key, fetch.route, retries + 1, work);
            self.system.agenda.after(pause, Timer::Retry(id));
        }
    }

    /// The pause before the next attempt, and its work. With none, the request has failed.
    pub(super) fn plan_retry(&mut self, caller: Caller, retries: u16) -> Option<(Span, Span)> {
        let now = self.system.now();
        let pause = self
            .retries
            .plan(retries, now, || self.system.sleep.recent_requests(now));
        if pause.is_none() {
            self.system.report(Fact::Failed(caller));
            self.system.release_client(caller.group);
        }
        Some((pause?, self.system.app.draw_work()))
    }

    /// Answers a failed fetch from [`Self::fallback`], and fills the layers above with that.
    pub(super) fn rescue(&mut self, fetch: &Fetch, failure: Failure) -> Option<Reply> {
        let (key, route, answer) = (fetch.key, fetch.route, self.fallback(fetch, failure)?);
        let above = answer.from.map_or(Levels::NONE, |it| route.path.above(it));
        for level in above.upwards() {
            (self.system).fill(level, route.place(level, key), Fill::of(answer.value));
        }
        Some(self.reply(key, answer, false))
    }

    /// `stale_if_error`: what the layers can offer a failed attempt now, the deepest first. An entry
    /// that XFetch passed over while fresh answers too, and that is no rescue.
    pub(super) fn fallback(&self, fetch: &Fetch, failure: Failure) -> Option<Answer> {
        let Fetch {
            key,
            route,
            passed_over,
            ..
        } = *fetch;
        let is_in_reach = |&level: &Level| match level {
            Level::Edge => true,
            Level::Local => !failure.is_out_of_reach(),
            Level::Cache => !failure.is_out_of_reach() && !fetch.is_cut_off(),
        };
        route.path.upwards().filter(is_in_reach).find_map(|level| {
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
    pub(super) fn reply(&self, key: Key, answer: Answer, hit: bool) -> Reply {
        Reply {
            by: answer.from,
            born: answer.value.born,
            hit,
            rescued: answer.rescued,
            stale: answer.stale,
            outdated: self.system.source.has_outdated(key, answer.value),
        }
    }

    #[inline(always)]
    pub(super) fn serve(&mut self, caller: Caller, reply: Reply) {
        let system = &mut self.system;
        let age = system.now() - reply.born;
        let budget = system.phase.groups[caller.group].traffic.stale_budget;
        let served = Served {
            by: reply.by,
            age,
            hit: reply.hit,
            rescued: reply.rescued,
            stale: reply.stale,
            outdated: reply.outdated,
            over_budget: budget.is_some_and(|budget| age > budget),
        };
        system.report(Fact::Served(caller, served));
        system.release_client(caller.group);
    }

    pub fn leave_pending(&mut self) {
        for request in self.requests.values().filter(|it| !it.is_abandoned) {
            self.system.report(Fact::LeftPending(request.caller));
        }
    }
}
