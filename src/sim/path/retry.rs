//! `app.retries`, with back-off and the fleet's retry budget.

use std::collections::VecDeque;

use crate::scenario::{App, BackoffJitter};
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::time::{Instant, Span};

/// The window's counts are kept to this, so that their memory is bounded.
const BUDGET_STEP: Span = Span::from_millis(1);

pub(super) struct Retries {
    app: App,
    budget: Option<RetryBudget>,
    rng: Rng,
}

struct RetryBudget {
    share: f64,
    requests: RecentCount,
    retries: RecentCount,
}

/// A count over the last [`App::BUDGET_WINDOW`].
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
            .pop_front_if(|(began, _)| *began + App::BUDGET_WINDOW <= now)
        {
            self.total -= count;
        }
        self.total
    }
}

impl Retries {
    pub fn new(app: &App, seed: Seed) -> Self {
        let budget = app.retry_budget.map(|share| RetryBudget {
            share,
            requests: RecentCount::default(),
            retries: RecentCount::default(),
        });
        Self {
            app: *app,
            budget,
            rng: seed.rng(Concern::Retries),
        }
    }

    #[inline]
    pub fn note_request(&mut self, now: Instant) {
        if let Some(budget) = &mut self.budget {
            budget.requests.add(now);
        }
    }

    /// The pause before another attempt, if the request has one left and the budget has room.
    /// `slept` gives the requests of the budget's window that were not noted.
    pub fn plan(
        &mut self,
        retries: u16,
        now: Instant,
        slept: impl FnOnce() -> u64,
    ) -> Option<Span> {
        if retries >= self.app.retries {
            return None;
        }
        if let Some(budget) = &mut self.budget {
            let requests = (budget.requests.at(now) + slept()) as f64;
            if (budget.retries.at(now) + 1) as f64 > budget.share * requests {
                return None;
            }
            budget.retries.add(now);
        }
        Some(self.app.backoff.map_or(Span::ZERO, |backoff| {
            let longest = backoff.base.scaled(f64::from(retries).exp2());
            longest.min(backoff.cap).scaled(match backoff.jitter {
                BackoffJitter::Full => self.rng.fraction(),
                BackoffJitter::Equal => 0.5 + self.rng.fraction() / 2.0,
                BackoffJitter::None => 1.0,
            })
        }))
    }
}
