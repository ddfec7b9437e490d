//! What a read finds in a layer.

use super::Layer;
use super::store::Slot;
use super::xfetch::Hazard;
use crate::sim::keys::{Key, Place};
use crate::sim::source::Value;
use crate::time::{Instant, Span};

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) enum Verdict {
    Fresh(Value),
    /// Fresh, but XFetch has chosen this read to load it anew.
    Early(Value),
    /// Expired, and within `stale_while_revalidate`.
    Stale(Value),
    Miss,
}

/// What reads of an entry will find if nothing changes it.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Outlook {
    /// Until then a read is a plain hit, unless the hazard strikes it.
    pub plain_until: Instant,
    pub value: Value,
    pub hazard: Option<Hazard>,
}

impl Layer<'_> {
    /// Prepares for a read of `place`. It changes nothing but how soon memory answers.
    #[inline]
    pub fn touch(&self, place: Place) {
        self.store.touch_place(place);
    }

    #[inline]
    pub fn outlook(&self, place: Place) -> Option<Outlook> {
        let slot = self.store.find(place)?;
        let (entry, hazard) = (&self.store[slot], self.hazard(place.key, slot));
        Some(Outlook {
            plain_until: hazard.map_or(entry.expires, Hazard::slight_until),
            value: entry.value(),
            hazard,
        })
    }

    #[inline(always)]
    fn hazard(&self, key: Key, slot: Slot) -> Option<Hazard> {
        let beta = self.settings(key).xfetch?;
        Hazard::new(self.store[slot].expires, self.load_times[slot], beta)
    }

    /// Reads an entry. `struck` says that XFetch's draw has already been made, and chose this read.
    #[inline(always)]
    pub fn read(&mut self, place: Place, now: Instant, struck: bool) -> Verdict {
        let Some(slot) = self.store.find(place) else {
            return Verdict::Miss;
        };
        let (expires, value) = (self.store[slot].expires, self.store[slot].value());
        let settings = self.settings(place.key);
        let verdict = if now >= expires {
            if now >= settings.window_ends(settings.stale_while_revalidate, expires, value.born) {
                return Verdict::Miss;
            }
            Verdict::Stale(value)
        } else if (self.hazard(place.key, slot))
            .is_some_and(|hazard| struck || hazard.strikes(now, &mut self.early_rng))
        {
            Verdict::Early(value)
        } else {
            Verdict::Fresh(value)
        };
        if let Some(capacity) = &mut self.capacity {
            capacity.policy.hit(place.copy as usize, slot);
        }
        if settings.sliding && now < expires {
            self.slide(place, slot, now);
        }
        verdict
    }

    /// `sliding`: a hit restarts the TTL that the entry drew.
    fn slide(&mut self, place: Place, slot: Slot, now: Instant) {
        let entry = self.store[slot];
        let term = self.aligned_term(place.key, self.drawn_ttls[slot], now);
        let expires = term
            .expires
            .min(self.settings(place.key).too_old_at(entry.value().born));
        self.set_expiry(place, slot, expires, now);
        // Timers that come too soon set themselves again, so only late ones need replacing.
        if expires < entry.expires {
            self.set_timers(place, slot, now);
        }
    }

    /// How long a lookup that starts now takes.
    #[inline(always)]
    pub fn lookup_time(&mut self, key: Key, now: Instant) -> Span {
        let latency = self.settings(key).latency;
        if self.servers.is_empty() {
            return latency;
        }
        latency + self.stall(key, now)
    }

    /// How long a lookup waits for the expiry cycle.
    fn stall(&mut self, key: Key, now: Instant) -> Span {
        self.expire_through(now);
        (self.server_of(key)).map_or(Span::ZERO, |server| server.access(key.id, now))
    }

    /// The entry's value and whether it is past its TTL, if it is no more than `window` past it.
    pub fn within(&self, place: Place, window: Span, now: Instant) -> Option<(Value, bool)> {
        let entry = &self.store[self.store.find(place)?];
        let ends = self
            .settings(place.key)
            .window_ends(window, entry.expires, entry.value().born);
        (now < ends).then(|| (entry.value(), now >= entry.expires))
    }
}
