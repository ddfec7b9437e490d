//! Where local layers are full, the first instance takes each request in turn. Its LRU then shows how
//! long an entry lasts without a hit, which in a large one is nearly the same for every entry and
//! instance (Che, Tung and Wang, "Hierarchical Web Caching Systems", 2002).

use crate::fact::Level;
use crate::metrics::Pace;
use crate::scenario::Scenario;
use crate::sim::layer::demand_on;
use crate::time::{Instant, Span};

/// The instances that are played: the witness, or none.
pub(super) fn count(scenario: &Scenario) -> u32 {
    demand_on(scenario, Level::Local).1.is_some().into()
}

/// The share of a group's requests that goes to the witness.
pub(in crate::sim) fn witness_share(scenario: &Scenario, pace: Pace) -> f64 {
    match pace {
        Pace::ThroughLocals => {
            f64::from(count(scenario)) / f64::from(scenario.initial.fleet.instances)
        }
        _ => 0.0,
    }
}

pub(in crate::sim) struct Witness {
    /// When the entry that it last evicted had been used.
    pub evicted_until: Option<Instant>,
    /// The share of the instances that takes requests, and what it was before the moment that it last changed.
    up_share: f64,
    earlier_share: (f64, Instant),
    /// When it last began to fill from nothing.
    filling_since: Instant,
    /// The limit until it is full again, were all instances up.
    last_limit: Option<Span>,
}

impl Default for Witness {
    fn default() -> Self {
        Self {
            evicted_until: None,
            up_share: 1.0,
            earlier_share: (1.0, Instant::START),
            filling_since: Instant::START,
            last_limit: None,
        }
    }
}

impl Witness {
    /// An entry that has had no hit for this long is gone by `now`.
    pub fn idle_limit(&self, now: Instant) -> Span {
        let evicted_until = self.evicted_until.filter(|&it| it > self.filling_since);
        match (evicted_until, self.last_limit) {
            (Some(evicted_until), _) => now - evicted_until,
            (None, Some(limit)) => limit.scaled(self.up_share).max(now - self.filling_since),
            (None, None) => Span::FOREVER,
        }
    }

    /// It starts full.
    pub fn start_with(&mut self, idle_limit: Span) {
        self.last_limit = Some(idle_limit);
    }

    pub fn set_up_share(&mut self, share: f64, now: Instant) {
        self.earlier_share = (self.share_before(now), now);
        self.up_share = share;
    }

    fn share_before(&self, now: Instant) -> f64 {
        match self.earlier_share {
            (share, until) if until == now => share,
            _ => self.up_share,
        }
    }

    /// It loses its entries, and takes no requests while it is `down`.
    pub fn empty(&mut self, down: Span, now: Instant) {
        self.last_limit = match self.evicted_until.filter(|&it| it > self.filling_since) {
            Some(evicted_until) => {
                Some((now - evicted_until).scaled(self.share_before(now).recip()))
            }
            None => self.last_limit.map(|it| it.max(now - self.filling_since)),
        };
        self.filling_since = now + down;
    }
}
