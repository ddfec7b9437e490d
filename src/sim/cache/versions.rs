//! `version_check`: each copy remembers the newest version that it has stored or heard of.

use rustc_hash::FxHashMap;

use super::Layer;
use super::store::Column;
use crate::sim::keys::{Key, Place};
use crate::time::Instant;

/// By copy. Holds only keys that have changed.
#[derive(Default)]
pub(super) struct Versions(Column<FxHashMap<Key, u32>>);

impl Versions {
    /// Notes `version`, and tells whether none newer is known.
    pub fn admit(&mut self, place: Place, version: u32) -> bool {
        let known = &mut self.0[place.copy];
        if version == 0 {
            return !known.contains_key(&place.key);
        }
        let newest = known.entry(place.key).or_default();
        *newest = version.max(*newest);
        version == *newest
    }

    pub fn forget(&mut self, copy: u32, lost: impl Fn(Key) -> bool) {
        self.0[copy].retain(|&key, _| !lost(key));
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
