//! The way that a new request takes: its site, its instance, and the layers that it does not bypass.

use crate::fact::{Key, Level, Place};
use crate::scenario::{Group, Phase, Scenario};
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::sim::traffic::Ingress;

pub(super) struct Router {
    sites: u32,
    instances: u32,
    /// By group: its layers, and whether any request bypasses one.
    paths: Vec<(Levels, bool)>,
    rng: Rng,
}

impl Router {
    pub fn new(scenario: &Scenario, seed: Seed) -> Self {
        let mut router = Self {
            sites: scenario.storage(Level::Edge).map_or(1, |edge| edge.copies),
            instances: 1,
            paths: Vec::new(),
            rng: seed.rng(Concern::Routing),
        };
        router.enter(&scenario.initial);
        router
    }

    pub fn enter(&mut self, phase: &Phase) {
        let path = |group: &Group| {
            let is_bypassed = group.path().any(|(_, layer)| layer.bypass > 0.0);
            (group.path().map(|(level, _)| level).collect(), is_bypassed)
        };
        self.instances = phase.fleet.instances;
        self.paths = phase.groups.iter().map(path).collect();
    }

    #[inline]
    pub fn layers(&self, key: Key) -> Levels {
        self.paths[key.group()].0
    }

    #[inline(always)]
    pub fn any_route(&mut self, path: Levels) -> Route {
        let (site, instance) = (self.rng.one_of(self.sites), self.rng.one_of(self.instances));
        Route {
            site,
            instance,
            path,
        }
    }

    /// A request keeps its route in all its attempts.
    #[inline(always)]
    pub fn draw(&mut self, key: Key, group: &Group, ingress: Ingress) -> Route {
        let route = match self.paths[key.group()] {
            (layers, false) => self.any_route(layers),
            (layers, true) => self.draw_with_bypass(layers, group, ingress),
        };
        match (ingress, route.path.first()) {
            (Ingress::Through { copy, .. } | Ingress::After(_, Some(copy)), Some(front)) => {
                route.through(front, copy)
            }
            _ => route,
        }
    }

    fn draw_with_bypass(&mut self, layers: Levels, group: &Group, ingress: Ingress) -> Route {
        let used =
            group.path().filter(
                |&(level, layer)| match (ingress, layers.first() == Some(level)) {
                    (Ingress::Through { .. } | Ingress::After(..), true) => true,
                    (Ingress::Bypassing, true) => false,
                    _ => !self.rng.chance(layer.bypass),
                },
            );
        let path = used.map(|(level, _)| level).collect();
        self.any_route(path)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub site: u32,
    pub instance: u32,
    /// The layers that it does not bypass.
    pub path: Levels,
}

impl Route {
    #[inline]
    pub fn place(self, level: Level, key: Key) -> Place {
        let copy = [self.site, self.instance, 0][level as usize];
        Place { key, copy }
    }

    /// This route, but by way of one copy of a layer.
    #[inline]
    pub fn through(self, level: Level, copy: u32) -> Self {
        match level {
            Level::Edge => Self { site: copy, ..self },
            Level::Local => Self {
                instance: copy,
                ..self
            },
            Level::Cache => self,
        }
    }
}

/// A set of layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Levels(u8);

impl Levels {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn contains(self, level: Level) -> bool {
        self.0 & 1 << level as u8 != 0
    }

    #[inline]
    pub fn insert(&mut self, level: Level) {
        self.0 |= 1 << level as u8;
    }

    #[inline]
    pub fn remove(&mut self, level: Level) {
        self.0 &= !(1 << level as u8);
    }

    #[inline]
    pub fn first(self) -> Option<Level> {
        Level::ALL.get(self.0.trailing_zeros() as usize).copied()
    }

    #[inline]
    pub fn last(self) -> Option<Level> {
        Level::ALL.get(self.0.checked_ilog2()? as usize).copied()
    }

    /// `level`, and those below it.
    pub fn from(self, level: Level) -> Self {
        Self(self.0 & !self.above(level).0)
    }

    /// Those nearer the client than `level`.
    #[inline]
    pub fn above(self, level: Level) -> Self {
        Self(self.0 & ((1 << level as u8) - 1))
    }

    /// Those nearer the database than `level`.
    #[inline]
    pub fn below(self, level: Level) -> Self {
        Self(self.0 & !((2 << level as u8) - 1))
    }

    #[inline]
    pub fn upwards(mut self) -> impl Iterator<Item = Level> {
        std::iter::from_fn(move || self.last().inspect(|&level| self.remove(level)))
    }
}

impl FromIterator<Level> for Levels {
    fn from_iter<I: IntoIterator<Item = Level>>(levels: I) -> Self {
        let mut set = Self::NONE;
        levels.into_iter().for_each(|level| set.insert(level));
        set
    }
}
