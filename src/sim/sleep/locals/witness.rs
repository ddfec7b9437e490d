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

#[derive(Default)]
pub(in crate::sim) struct Witness {
    /// When the entry that it last evicted had been used.
    pub evicted_until: Option<Instant>,
    emptied: Instant,
    /// The limit until it evicts an entry that was used since then.
    meanwhile: Option<Span>,
}

impl Witness {
    /// An entry that has had no hit for this long is gone by `now`.
    pub fn idle_limit(&self, now: Instant) -> Span {
        match self.evicted_until.filter(|&it| it > self.emptied) {
            Some(evicted_until) => now - evicted_until,
            None => self.meanwhile.unwrap_or(Span::FOREVER),
        }
    }

    pub fn start_with(&mut self, idle_limit: Span) {
        self.meanwhile = Some(idle_limit);
    }

    pub fn empty(&mut self, now: Instant) {
        (self.meanwhile, self.emptied) = (Some(self.idle_limit(now)), now);
    }
}
