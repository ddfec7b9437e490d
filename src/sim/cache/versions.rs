//! `version_check`: each copy remembers the newest version that it has stored or heard of.

use rustc_hash::FxHashMap;

use super::Layer;
use crate::sim::keys::Place;
use crate::time::Instant;

/// Holds only places that have seen a change.
#[derive(Default)]
pub(super) struct Versions(FxHashMap<Place, u32>);

impl Versions {
    /// Notes `version`, and tells whether none newer is known.
    pub fn admit(&mut self, place: Place, version: u32) -> bool {
        if version == 0 {
            return !self.0.contains_key(&place);
        }
        let newest = self.0.entry(place).or_default();
        *newest = version.max(*newest);
        version == *newest
    }

    pub fn forget(&mut self, lost: impl Fn(Place) -> bool) {
        self.0.retain(|&place, _| !lost(place));
    }
}

impl Layer<'_> {
    /// Delivers the delete that the change to `version` sent.
    pub fn invalidate(&mut self, place: Place, version: u32, now: Instant) {
        let checks = self.settings(place.key).version_check;
        if checks {
            self.versions.admit(place, version);
        }
        if let Some(slot) = self.store.find(place)
            && (!checks || version > self.store[slot].value().version)
        {
            self.discard(slot, now);
        }
    }
}
