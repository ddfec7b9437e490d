//! `bypass`: a share of requests neither read nor fill a layer.

use crate::scenario::{Group, Level};
use crate::sim::random::{Draw, Rng};
use crate::sim::request::{Levels, Origin};

/// One group's layers, and the share of its requests that bypasses each.
pub(in crate::sim) struct Bypass {
    layers: Levels,
    /// `None` if all are zero.
    shares: Option<[f64; 3]>,
}

impl Bypass {
    pub fn of(group: &Group) -> Self {
        let shares = Level::ALL.map(|level| group.layer(level).map_or(0.0, |layer| layer.bypass));
        Self {
            layers: group.path().map(|(level, _)| level).collect(),
            shares: Some(shares).filter(|&shares| shares != [0.0; 3]),
        }
    }

    /// The layers that a new request uses.
    #[inline(always)]
    pub fn draw_path(&self, origin: Origin, rng: &mut Rng) -> Levels {
        match &self.shares {
            None => self.layers,
            Some(shares) => self.thin(shares, origin, rng),
        }
    }

    fn thin(&self, shares: &[f64; 3], origin: Origin, rng: &mut Rng) -> Levels {
        let used = |&level: &Level| match (origin, self.layers.first() == Some(level)) {
            (Origin::Woken { .. }, true) => true,
            (Origin::Bypassing, true) => false,
            _ => !rng.chance(shares[level as usize]),
        };
        self.layers.iter().filter(used).collect()
    }
}
