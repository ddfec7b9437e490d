//! The path of a request, written once for both paces. This file is the way down the layers;
//! `answer` is the way back.

mod answer;
mod fetch;
mod retry;
mod router;
mod timeout;

pub(super) use answer::{Answer, Failure, Outcome};
pub(super) use fetch::{Attempt, Fetch, FetchId, Levels, Purpose, Route, Stage};
pub(super) use retry::{BUDGET_STEP, BUDGET_WINDOW, Retries};
pub(super) use router::Router;

use super::agenda::Timer;
use super::cache::Verdict;
use super::engine::Simulation;
use super::keys::Key;
use crate::scenario::Level;
use crate::time::Span;

/// What is already settled about a request when it arrives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Anywhere,
    /// It bypasses the front layer.
    Bypassing,
    /// It reads this copy of the front layer; if `struck`, XFetch has chosen it.
    Woken {
        copy: u32,
        struck: bool,
    },
}

impl Simulation<'_> {
    #[inline]
    pub fn arrive(&mut self, key: Key, origin: Origin) {
        let now = self.now();
        self.recorder.arrived(key.group(), now);
        self.heat.add_reads(key, 1);
        self.retries.note_request(now);
        let (route, path) = self.router.draw(key, origin);
        let fetch = || Fetch::new(key, route, path, now, Purpose::Request(Attempt::default()));
        let Some(front) = path.first() else {
            let id = self.fetches.insert(fetch());
            self.query(id);
            return self.set_deadline(id);
        };
        let struck = matches!(origin, Origin::Woken { struck: true, .. });
        match self.read(front, route, key, struck) {
            // Most requests end here, and need no record of their own.
            (Verdict::Fresh(value), Span::ZERO) => {
                self.recorder
                    .tally(key.group(), now)
                    .look_up(front as usize, true);
                self.serve(key, now, Attempt::default(), Answer::found(value, front));
            }
            reading => {
                let id = self.fetches.insert(fetch());
                self.await_lookup(id, front, reading);
                self.set_deadline(id);
            }
        }
    }

    /// Looks in the first of `layers`, or asks the database if there is none.
    fn descend(&mut self, id: FetchId, layers: Levels) {
        match layers.first() {
            Some(level) => self.look(id, level),
            None => self.query(id),
        }
    }

    pub fn look(&mut self, id: FetchId, level: Level) {
        let Fetch { route, key, .. } = self.fetches[id];
        let reading = self.read(level, route, key, false);
        self.await_lookup(id, level, reading);
    }

    /// What a lookup that starts now sees, and how long it takes.
    #[inline(always)]
    fn read(&mut self, level: Level, route: Route, key: Key, struck: bool) -> (Verdict, Span) {
        let (now, layer) = (self.agenda.now(), &mut self.layers[level as usize]);
        let takes = layer.lookup_time(key, now);
        (layer.read(route.place(level, key), now, struck), takes)
    }

    #[inline]
    fn await_lookup(&mut self, id: FetchId, level: Level, (verdict, takes): (Verdict, Span)) {
        if takes == Span::ZERO {
            self.act_on(verdict, id, level);
        } else {
            self.fetches[id].stage = Stage::Looking(level, verdict);
            self.agenda.after(takes, Timer::LookupEnds(id, level));
        }
    }

    pub fn end_lookup(&mut self, id: FetchId, level: Level) {
        if let Some(&Fetch {
            stage: Stage::Looking(at, verdict),
            ..
        }) = self.fetches.get(id)
            && at == level
        {
            self.fetches[id].stage = Stage::Idle;
            self.act_on(verdict, id, level);
        }
    }

    fn act_on(&mut self, verdict: Verdict, id: FetchId, level: Level) {
        let fetch = &self.fetches[id];
        let answer = match verdict {
            Verdict::Fresh(value) => Some(Answer::found(value, level)),
            Verdict::Stale(value) => Some(Answer {
                stale: true,
                ..Answer::found(value, level)
            }),
            Verdict::Early(value) => self
                .load_under_way(fetch, level)
                .map(|_| Answer::found(value, level)),
            Verdict::Miss => None,
        };
        if !matches!(fetch.purpose, Purpose::Refresh) && fetch.waiting_at.is_none() {
            self.recorder
                .tally(fetch.key.group(), fetch.began)
                .look_up(level as usize, answer.is_some());
        }
        let Some(answer) = answer else {
            if let Verdict::Early(_) = verdict {
                self.fetches[id].struck.insert(level);
            }
            return self.miss(id, level);
        };
        if answer.stale {
            self.refresh(&{ *fetch }, level);
        }
        // A poller has missed here before.
        self.fetches[id].fills.remove(level);
        self.finish(id, Ok(answer));
    }

    /// Loads the key for `level`, or waits for whoever is loading it already.
    #[inline]
    pub fn miss(&mut self, id: FetchId, level: Level) {
        if let Some(coalesce) = self.settings(level, self.fetches[id].key).coalesce {
            if let Some(leader) = self.load_under_way(&self.fetches[id], level) {
                self.fetches[id].note_miss(level, self.agenda.now());
                return self.wait_for(leader, id, level, coalesce.lock);
            }
            self.take_lock(id, level, coalesce);
        }
        self.load(id, level);
    }

    /// Goes on below `level`, to fill it on the way back.
    #[inline]
    pub fn load(&mut self, id: FetchId, level: Level) {
        let fetch = &mut self.fetches[id];
        (fetch.waiting_at, fetch.stage) = (None, Stage::Idle);
        fetch.note_miss(level, self.agenda.now());
        let below = fetch.path.below(level);
        self.descend(id, below);
    }
}
