//! `traffic.fan_out`: an attempt that reads many keys, one after another or all at once.

use super::fetch::{Answer, Fate, Fetch, FetchState, Fetched, Owner};
use super::request::{Job, Reply, Request};
use super::route::Route;
use super::{Path, Ready};
use crate::fact::{Caller, Fact, Failure, Key, Level, Observer};
use crate::scenario::{FanOut, OnTimeout, Reading};
use crate::sim::agenda::{FetchId, RequestId, Timer};
use crate::sim::layer::Verdict;
use crate::sim::sleep::HeadStart;
use crate::sim::traffic::PageKeys;
use crate::time::{Instant, Span};

pub(super) struct Page {
    keys: PageKeys,
    fan_out: FanOut,
    pub route: Route,
    /// XFetch has chosen the read of the key that was given.
    is_chosen: bool,
    /// The keys that it has begun to read.
    begun: u32,
    /// Of the keys that have a value so far.
    reply: Reply,
    /// The first, and whether any was not made good by an old value.
    failure: Option<Failure>,
    is_lost: bool,
    /// A plain hit needs no fetch. Those that are under way count as one in `unfinished` and `looking`.
    fetches: Vec<FetchId>,
    unfinished: u32,
    /// Keys that are read at once go to the database only when none of them is still being looked up.
    looking: u32,
    missing: Vec<FetchId>,
}

impl Page {
    pub fn new(keys: PageKeys, fan_out: FanOut, route: Route, is_chosen: bool) -> Box<Self> {
        Box::new(Self {
            keys,
            fan_out,
            route,
            is_chosen,
            begun: 0,
            reply: Reply {
                by: Some(Level::Edge),
                born: Instant::NEVER,
                hit: true,
                rescued: false,
                stale: false,
                outdated: false,
            },
            failure: None,
            is_lost: false,
            fetches: Vec::new(),
            unfinished: 0,
            looking: 0,
            missing: Vec::new(),
        })
    }

    fn for_retry(&self) -> Box<Self> {
        Self::new(self.keys, self.fan_out, self.route, false)
    }

    pub fn lose(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
        self.is_lost = true;
    }

    /// A page is as old as its oldest value, and counts as answered by the deepest source.
    #[inline(always)]
    fn add(&mut self, reply: Reply) {
        let whole = &mut self.reply;
        whole.by = whole.by.zip(reply.by).map(|(one, other)| one.max(other));
        whole.born = whole.born.min(reply.born);
        whole.hit &= reply.hit;
        whole.rescued |= reply.rescued;
        whole.stale |= reply.stale;
        whole.outdated |= reply.outdated;
    }
}

impl Request {
    #[inline(always)]
    fn page(&mut self) -> &mut Page {
        match &mut self.job {
            Job::Page(page) => page,
            Job::Key(_) => unreachable!("a request of one key has no page"),
        }
    }
}

impl<O: Observer> Path<'_, O> {
    #[inline(always)]
    fn key_at(&self, group: usize, keys: PageKeys, position: u32) -> Key {
        let rank = keys.rank_at(position, self.system.heat.table(group));
        self.system.keys.key(group, rank)
    }

    /// Counts the hits that a serial page had before its stream woke.
    pub(super) fn skip_hits(&mut self, caller: Caller, page: &mut Page, head_start: HeadStart) {
        if let (Reading::Serial, Some(front)) = (page.fan_out.mode, page.route.path.first()) {
            page.begun = page.keys.position;
            (page.reply.born, page.reply.outdated) = (head_start.born, head_start.outdated);
            (0..page.begun).for_each(|_| self.system.report(Fact::LookedUp(caller, front, true)));
        }
    }

    /// Does whatever the page is ready for: to read on, to load what is missing, or to end.
    pub(super) fn turn_page(&mut self, id: RequestId) {
        while let Some(request) = self.requests.get_mut(id) {
            let page = request.page();
            if page.looking == 0 && !page.missing.is_empty() {
                self.load_missing(id);
            } else if page.unfinished > 0 {
                return;
            } else if page.is_lost || page.begun == page.fan_out.keys {
                return self.end_page(id);
            } else if page.fan_out.mode == Reading::Serial {
                let (keys, position) = (page.keys, page.begun);
                page.begun += 1;
                page.fetches.clear();
                let group = request.caller.group;
                let takes = self.read_key(id, self.key_at(group, keys, position), 1);
                self.await_hits(id, takes);
            } else {
                self.read_all(id);
            }
        }
    }

    fn read_all(&mut self, id: RequestId) {
        let request = &mut self.requests[id];
        let (group, page) = (request.caller.group, request.page());
        page.begun = page.fan_out.keys;
        let (keys, count, route) = (page.keys, page.begun, page.route);
        let mut drawn = Vec::from_iter((0..count).map(|at| self.key_at(group, keys, at)));
        if let Some(front) = route.path.first() {
            let layer = &self.system.layers[front as usize];
            drawn
                .iter()
                .for_each(|&key| layer.touch(route.place(front, key)));
        }
        drawn.sort_unstable_by_key(|key| key.id);
        let reads = drawn.chunk_by(|one, other| one == other);
        let takes = reads
            .map(|same| self.read_key(id, same[0], same.len() as u32))
            .max();
        self.await_hits(id, takes.unwrap_or_default());
    }

    /// Begins to read a key. If that is a plain hit, it tells how long the lookup takes.
    #[inline(always)]
    fn read_key(&mut self, id: RequestId, key: Key, reads: u32) -> Span {
        let (request, system) = (&mut self.requests[id], &mut self.system);
        let (caller, is_retry) = (request.caller, request.retries > 0);
        let page = request.page();
        let route = page.route;
        let is_chosen = page.is_chosen
            && system.keys.rank(key) == page.keys.rank
            && std::mem::take(&mut page.is_chosen);
        system
            .heat
            .add_reads(key, u64::from(reads) * u64::from(!is_retry));
        self.steps += 1;
        let is_simple = reads == 1 && system.shards().is_free(key);
        let lookup = if is_simple {
            self.look_in_front(key, route, is_chosen)
        } else {
            None
        };
        if let Some((front, Verdict::Fresh(value), takes)) = lookup {
            self.system.report(Fact::LookedUp(caller, front, true));
            let reply = self.reply(key, Answer::found(value, front), true);
            self.requests[id].page().add(reply);
            return takes;
        }
        let mut fetch = Fetch::new(key, route, caller.arrived, Owner::Request(id));
        (fetch.is_retry, fetch.reads) = (is_retry, reads);
        fetch.is_chosen = is_chosen && lookup.is_none();
        self.begin_fetch(id, fetch, lookup);
        Span::ZERO
    }

    #[inline(never)]
    fn begin_fetch(
        &mut self,
        id: RequestId,
        mut fetch: Fetch,
        lookup: Option<(Level, Verdict, Span)>,
    ) {
        let request = &mut self.requests[id];
        fetch.fate = if request.is_abandoned {
            Fate::TimedOut
        } else {
            Fate::Waiting
        };
        let page = request.page();
        fetch.is_awaited = page.fan_out.mode != Reading::Serial;
        page.looking += u32::from(fetch.is_awaited);
        page.unfinished += 1;
        let (layers, fetch) = (fetch.route.path, self.fetches.insert(fetch));
        page.fetches.push(fetch);
        self.go_on(fetch, layers, lookup);
    }

    #[inline(always)]
    fn await_hits(&mut self, id: RequestId, takes: Span) {
        if takes > Span::ZERO {
            let page = self.requests[id].page();
            (page.unfinished, page.looking) = (page.unfinished + 1, page.looking + 1);
            self.system.agenda.after(takes, Timer::HitsEnd(id));
        }
    }

    pub fn end_hits(&mut self, id: RequestId) {
        if let Some(page) = self.requests.get_mut(id).map(Request::page) {
            (page.unfinished, page.looking) = (page.unfinished - 1, page.looking - 1);
            self.turn_page(id);
        }
    }

    /// One of the keys that are read at once has been looked up, and `missing` if it is to be loaded.
    pub(super) fn looked_up(&mut self, owner: Owner, missing: Option<FetchId>) {
        if let Owner::Request(id) = owner {
            let page = self.requests[id].page();
            page.missing.extend(missing);
            page.looking -= 1;
            self.ready
                .extend((page.looking == 0).then_some(Ready::TurnPage(id)));
        }
    }

    fn load_missing(&mut self, id: RequestId) {
        let page = self.requests[id].page();
        let (mut missing, mode) = (std::mem::take(&mut page.missing), page.fan_out.mode);
        if mode == Reading::Batch {
            // The query counts as a duplicate only if all its keys are being loaded already.
            let is_new =
                |&fetch: &FetchId| !self.system.database.is_loading(self.fetches[fetch].key);
            let leader = missing.iter().position(is_new).unwrap_or(0);
            missing.swap(0, leader);
        }
        for keys in missing.chunks(if mode == Reading::Batch {
            missing.len()
        } else {
            1
        }) {
            self.load(keys[0], &keys[1..]);
        }
    }

    #[inline(never)]
    pub(super) fn add_to_page(&mut self, id: RequestId, fetch: &Fetch, outcome: Fetched) {
        let reply = match outcome {
            Ok(answer) => Some(self.reply(fetch.key, answer, !fetch.waited)),
            Err(_) if fetch.is_abandoned() => None,
            Err(failure) => self.rescue(fetch, failure),
        };
        let page = self.requests[id].page();
        page.failure = page.failure.or(outcome.err());
        if matches!(outcome, Err(Failure::Crashed)) && fetch.fate != Fate::Crashed {
            for &other in &page.fetches {
                self.fetches
                    .get_mut(other)
                    .into_iter()
                    .for_each(|it| it.fate = Fate::Crashed);
            }
        }
        match reply {
            Some(reply) => page.add(reply),
            None => page.is_lost = true,
        }
        page.unfinished -= 1;
        self.ready
            .extend((page.unfinished == 0).then_some(Ready::TurnPage(id)));
        if fetch.is_awaited {
            self.looked_up(fetch.owner, None);
        }
    }

    fn end_page(&mut self, id: RequestId) {
        let mut request = self.end_attempt(id);
        let Request {
            caller,
            retries,
            is_abandoned,
            ..
        } = request;
        if !is_abandoned {
            self.answer_page(caller, retries, request.page());
        }
    }

    fn answer_page(&mut self, caller: Caller, retries: u16, page: &Page) {
        if let Some(failure) = page.failure {
            self.system.report(Fact::AttemptFailed(caller, failure));
        }
        if !page.is_lost {
            let hit = page.reply.hit && retries == 0;
            return self.serve(caller, Reply { hit, ..page.reply });
        }
        if let Some((pause, work)) = self.plan_retry(caller, retries) {
            let id = self.record(
                caller,
                retries + 1,
                page.route,
                work,
                Job::Page(page.for_retry()),
            );
            self.system.agenda.after(pause, Timer::Retry(id));
        }
    }

    /// The caller is answered only if every key that has no value yet has an old one.
    pub(super) fn time_out_page(&mut self, id: RequestId, mut late: Option<Failure>) {
        let request = &mut self.requests[id];
        let (caller, retries, page) = (request.caller, request.retries, request.page());
        // The page itself reads on, so the caller is answered from a copy.
        let mut answered = Page {
            reply: page.reply,
            is_lost: page.is_lost,
            ..*page.for_retry()
        };
        let (unread, mut open) = (page.begun..page.fan_out.keys, Vec::new());
        for fetch in page.fetches.clone() {
            if self.fetches.contains_key(fetch) {
                let (fetch, failure) = self.abandon(fetch, true);
                // The key that has got least far is what held the page up.
                late = late.into_iter().chain([failure]).min();
                open.push(fetch);
            }
        }
        if self.system.scenario.app.on_timeout == OnTimeout::Cancel {
            self.end_attempt(id);
        }
        let (failure, keys, route) = (
            late.unwrap_or(Failure::LateInLookup),
            answered.keys,
            answered.route,
        );
        let unread = unread.map(|at| {
            Fetch::new(
                self.key_at(caller.group, keys, at),
                route,
                caller.arrived,
                Owner::Request(id),
            )
        });
        let wanted = open.into_iter().chain(unread);
        let wanted: Option<Vec<_>> = wanted
            .map(|it| self.fallback(&it, failure).map(|_| it))
            .collect();
        answered.failure = Some(failure);
        answered.is_lost |= wanted.as_ref().is_none_or(Vec::is_empty);
        for fetch in wanted.into_iter().flatten() {
            match (!answered.is_lost)
                .then(|| self.rescue(&fetch, failure))
                .flatten()
            {
                Some(reply) => answered.add(reply),
                None => answered.is_lost = true,
            }
        }
        self.answer_page(caller, retries, &answered);
    }

    /// Holds a fetch back from the database until its page has looked up all its keys.
    pub(super) fn hold_back(&mut self, id: FetchId) {
        let fetch = &mut self.fetches[id];
        (fetch.is_awaited, fetch.state) = (false, FetchState::Idle);
        let owner = fetch.owner;
        self.looked_up(owner, Some(id));
    }
}
