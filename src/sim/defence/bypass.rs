//! `bypass`: a share of requests neither read nor fill a layer.

use crate::sim::engine::Simulation;
use crate::sim::keys::Key;
use crate::sim::random::Draw;
use crate::sim::request::{Levels, Origin};

impl Simulation<'_> {
    /// The layers that a new request uses, in all its attempts.
    #[inline]
    pub fn draw_path(&mut self, key: Key, origin: Origin) -> Levels {
        let (mut path, mut front) = (Levels::NONE, true);
        for (level, layer) in self.group_of(key).path() {
            let bypasses = match origin {
                Origin::Woken { .. } if front => false,
                Origin::Bypassing if front => true,
                _ => self.routing.chance(layer.bypass),
            };
            if !bypasses {
                path.insert(level);
            }
            front = false;
        }
        path
    }
}
