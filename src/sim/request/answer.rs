//! The way back up: a value fills the layers that were missed, reaches those who waited for it, and
//! answers its request.

use super::{Attempt, Fetch, FetchId, Levels, Purpose};
use crate::metrics::Served;
use crate::scenario::Level;
use crate::sim::engine::Simulation;
use crate::sim::keys::Key;
use crate::sim::source::Value;
use crate::time::Instant;

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Answer {
    pub value: Value,
    /// `None` for the database.
    pub from: Option<Level>,
    /// The entry that gave it was past its TTL.
    pub stale: bool,
    pub rescued: bool,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Failure;

pub(in crate::sim) type Outcome = Result<Answer, Failure>;

impl Answer {
    #[inline]
    pub fn loaded(value: Value) -> Self {
        Self {
            value,
            from: None,
            stale: false,
            rescued: false,
        }
    }

    #[inline]
    pub fn found(value: Value, level: Level) -> Self {
        Self {
            from: Some(level),
            ..Self::loaded(value)
        }
    }
}

impl Simulation<'_> {
    pub fn finish(&mut self, id: FetchId, outcome: Outcome) {
        let fetch = self.fetches.remove(id);
        for level in Level::ALL.into_iter().rev() {
            if let (Ok(answer), true) = (outcome, fetch.stores_at(level)) {
                let load_time = fetch.load_time(level, self.now());
                self.fill(level, fetch.place(level), answer.value, Some(load_time));
            }
            if fetch.leads.contains(level) {
                self.land(id, &fetch, level, outcome);
            }
        }
        match (fetch.purpose, outcome) {
            (Purpose::Request(attempt), Ok(answer)) => {
                self.serve(fetch.key, fetch.began, attempt, answer)
            }
            (Purpose::Request(attempt), Err(Failure)) => self.fail_attempt(&fetch, attempt),
            (Purpose::Refresh, Err(Failure)) => {
                self.recorder
                    .tally(fetch.key.group(), self.agenda.now())
                    .refresh_failures += 1
            }
            (Purpose::Refresh, Ok(_)) | (Purpose::Abandoned { .. }, _) => {}
        }
    }

    #[inline(always)]
    pub(super) fn serve(&mut self, key: Key, arrived: Instant, attempt: Attempt, answer: Answer) {
        let (now, budget) = (self.now(), self.group_of(key).traffic.stale_budget);
        let age = now - answer.value.born;
        let served = Served {
            by: answer.from.map_or(Level::ALL.len(), |level| level as usize),
            age,
            hit: attempt.retries == 0 && !attempt.waited,
            rescued: answer.rescued,
            stale: answer.stale,
            outdated: self.source.has_outdated(key, answer.value),
            over_budget: budget.is_some_and(|budget| age > budget),
        };
        self.recorder.served(key.group(), arrived, now, served);
        self.release_client(key.group());
    }

    /// Falls back on an old value, or else tries again, or else fails the request.
    pub(super) fn fail_attempt(&mut self, fetch: &Fetch, attempt: Attempt) {
        if let Some(answer) = self.fallback(fetch) {
            let above = answer
                .from
                .map_or(Levels::NONE, |level| fetch.path.above(level));
            for level in above.iter().rev() {
                self.fill(level, fetch.place(level), answer.value, None);
            }
            self.serve(
                fetch.key,
                fetch.began,
                Attempt {
                    waited: true,
                    ..attempt
                },
                answer,
            );
        } else if !self.plan_retry(fetch, attempt) {
            self.recorder
                .failed(fetch.key.group(), fetch.began, self.agenda.now());
            self.release_client(fetch.key.group());
        }
    }
}
