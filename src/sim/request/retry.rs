//! `app.retries`, with back-off and the fleet's retry budget.

use std::collections::VecDeque;

use super::{Attempt, Fetch, FetchId, Purpose};
use crate::scenario::{App, Backoff, BackoffJitter};
use crate::sim::agenda::Timer;
use crate::sim::engine::Simulation;
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::time::{Instant, Span};

pub(in crate::sim) const BUDGET_WINDOW: Span = crate::scenario::App::BUDGET_WINDOW;
/// The window's counts are kept to this, so that their memory is bounded.
pub(in crate::sim) const BUDGET_STEP: Span = Span::from_millis(1);

pub(in crate::sim) struct Retries {
    budget: Option<Budget>,
    rng: Rng,
}

struct Budget {
    share: f64,
    requests: RecentCount,
    retries: RecentCount,
}

/// A count over the last [`BUDGET_WINDOW`].
#[derive(Default)]
struct RecentCount {
    batches: VecDeque<(Instant, u64)>,
    total: u64,
}

impl RecentCount {
    fn add(&mut self, now: Instant) {
        self.total = self.at(now) + 1;
        match self.batches.back_mut() {
            Some((began, count)) if now < *began + BUDGET_STEP => *count += 1,
            _ => self.batches.push_back((now, 1)),
        }
    }

    fn at(&mut self, now: Instant) -> u64 {
        while let Some((_, count)) = self
            .batches
            .pop_front_if(|(began, _)| *began + BUDGET_WINDOW <= now)
        {
            self.total -= count;
        }
        self.total
    }
}

impl Retries {
    pub fn new(app: &App, seed: Seed) -> Self {
        let budget = app.retry_budget.map(|share| Budget {
            share,
            requests: RecentCount::default(),
            retries: RecentCount::default(),
        });
        Self {
            budget,
            rng: seed.rng(Concern::Retries),
        }
    }

    #[inline]
    pub(super) fn note_request(&mut self, now: Instant) {
        if let Some(budget) = &mut self.budget {
            budget.requests.add(now);
        }
    }

    fn pause(&mut self, backoff: Backoff, retries: u16) -> Span {
        let longest = backoff
            .base
            .scaled(f64::from(retries).exp2())
            .min(backoff.cap);
        longest.scaled(match backoff.jitter {
            BackoffJitter::Full => self.rng.fraction(),
            BackoffJitter::Equal => 0.5 + self.rng.fraction() / 2.0,
            BackoffJitter::None => 1.0,
        })
    }
}

impl Simulation<'_> {
    /// Schedules another attempt, if the request has one left and the budget has room.
    pub(super) fn plan_retry(&mut self, failed: &Fetch, attempt: Attempt) -> bool {
        let (app, now) = (&self.scenario.app, self.now());
        if attempt.retries >= app.retries {
            return false;
        }
        if let Some(budget) = &mut self.retries.budget {
            let requests = (budget.requests.at(now) + self.sleep.recent_requests(now)) as f64;
            if (budget.retries.at(now) + 1) as f64 > budget.share * requests {
                return false;
            }
            budget.retries.add(now);
        }
        let pause = (app.backoff).map_or(Span::ZERO, |backoff| {
            self.retries.pause(backoff, attempt.retries)
        });
        let next = Purpose::Request(Attempt {
            retries: attempt.retries + 1,
            ..Attempt::default()
        });
        let id = self.fetches.insert(Fetch::new(
            failed.key,
            failed.route,
            failed.path,
            failed.began,
            next,
        ));
        self.agenda.after(pause, Timer::Retry(id));
        true
    }

    pub fn retry(&mut self, id: FetchId) {
        let Fetch {
            key, began, path, ..
        } = self.fetches[id];
        self.recorder.tally(key.group(), began).retries += 1;
        self.descend(id, path);
        self.set_deadline(id);
    }
}
