//! The way that a new request takes: its site, its instance, and the layers that it does not bypass.

use super::{Levels, Origin, Route};
use crate::scenario::{Level, Phase, Scenario};
use crate::sim::defence::Bypass;
use crate::sim::keys::Key;
use crate::sim::random::{Concern, Draw, Rng, Seed};

pub(in crate::sim) struct Router {
    sites: u32,
    instances: u32,
    /// By group.
    bypasses: Vec<Bypass>,
    rng: Rng,
}

impl Router {
    pub fn new(scenario: &Scenario, seed: Seed) -> Self {
        Self {
            sites: scenario.storage(Level::Edge).map_or(1, |edge| edge.copies),
            instances: scenario.app.instances,
            bypasses: scenario.groups().iter().map(Bypass::of).collect(),
            rng: seed.rng(Concern::Routing),
        }
    }

    pub fn enter(&mut self, phase: &Phase) {
        self.bypasses = phase.groups.iter().map(Bypass::of).collect();
    }

    #[inline(always)]
    pub fn any_route(&mut self) -> Route {
        Route {
            site: self.rng.one_of(self.sites),
            instance: self.rng.one_of(self.instances),
        }
    }

    /// The request keeps both in all its attempts.
    #[inline(always)]
    pub fn draw(&mut self, key: Key, origin: Origin) -> (Route, Levels) {
        let route = self.any_route();
        let path = self.bypasses[key.group()].draw_path(origin, &mut self.rng);
        match (origin, path.first()) {
            (Origin::Woken { copy, .. }, Some(front)) => (route.through(front, copy), path),
            _ => (route, path),
        }
    }
}
