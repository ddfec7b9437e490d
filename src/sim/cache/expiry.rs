//! What time does to entries: expiry, the end of stale windows, refresh timers and clock jumps.
//!
//! Reads compare times and need none of this. So expiries are not on the agenda: a layer catches up
//! with them, each at its own time, before it is next changed.

use super::store::{Slot, State};
use super::{Layer, Notice, Ticket};
use crate::scenario::Lifetime;
use crate::sim::keys::Place;
use crate::time::{Instant, Span};

impl Layer<'_> {
    #[inline]
    pub fn expire_through(&mut self, limit: Instant) {
        while let Some((time, ticket)) = self.expiries.pop_through(limit) {
            self.expiries.preview(|next| self.store.touch(next.slot));
            if self.honours(ticket) {
                self.expire(ticket, time);
            }
        }
    }

    #[inline]
    fn honours(&self, ticket: Ticket) -> bool {
        let entry = &self.store[ticket.slot];
        entry.stamp == ticket.stamp && entry.state != State::Absent
    }

    #[inline]
    fn expire(&mut self, ticket: Ticket, time: Instant) {
        let (entry, key) = (self.store[ticket.slot], self.store.place(ticket.slot).key);
        if time < entry.expires {
            // Hits have slid it onwards.
            return self.look_again(entry.expires, ticket);
        }
        if entry.state != State::Expired {
            self.meter.expired(time);
        }
        let kept_until = self
            .settings(key)
            .kept_until(entry.expires, entry.value().born);
        if time < kept_until {
            self.store[ticket.slot].state = State::Expired;
            return self.look_again(kept_until, ticket);
        }
        if let Some(server) = self.server_of(key) {
            server.expired(key.id, time);
        }
        self.discard(ticket.slot, time);
    }

    #[inline]
    fn look_again(&mut self, time: Instant, ticket: Ticket) {
        if time < self.end {
            self.expiries.push(time, ticket);
        }
    }

    /// Voids an entry's timers and sets new ones from its expiry time.
    #[inline]
    pub(super) fn set_timers(&mut self, place: Place, slot: Slot, now: Instant) {
        let entry = &mut self.store[slot];
        entry.stamp = entry.stamp.wrapping_add(1);
        let (entry, ticket) = (
            *entry,
            Ticket {
                slot,
                stamp: entry.stamp,
            },
        );
        self.look_again(entry.expires.max(now), ticket);
        if let (State::Armed, Some(timer)) = (entry.state, self.settings(place.key).refresh_timer) {
            self.notices.push(Notice::RefreshAt(
                (entry.expires - timer.before).max(now),
                ticket,
            ));
        }
        let store = &self.store;
        self.expiries.prune(store.len(), |ticket| {
            store[ticket.slot].stamp == ticket.stamp
        });
    }

    /// Fires a refresh timer, and returns the place to reload, if that is what it does.
    pub fn fire_refresh_timer(&mut self, ticket: Ticket, now: Instant) -> Option<Place> {
        let (slot, entry) = (ticket.slot, self.store[ticket.slot]);
        if !self.honours(ticket) || entry.state != State::Armed {
            return None;
        }
        let place = self.store.place(slot);
        let settings = self.settings(place.key);
        let timer = settings.refresh_timer?;
        if now < entry.expires - timer.before {
            // Hits have slid it onwards.
            self.notices
                .push(Notice::RefreshAt(entry.expires - timer.before, ticket));
            return None;
        }
        self.store[slot].state = State::Fresh;
        let Some(ttl) = timer.extend else {
            return Some(place);
        };
        let term = self.jittered_term(
            place.key,
            Lifetime {
                ttl,
                jitter: settings.ttl.jitter,
            },
            now,
        );
        if settings.sliding {
            self.drawn_ttls[slot] = term.ttl;
        }
        let too_old_at = settings.too_old_at(entry.value().born);
        self.set_expiry(place, slot, term.expires.min(too_old_at), now);
        self.set_timers(place, slot, now);
        None
    }

    /// Puts the clock of a group's entries, or of every group's, ahead by `jump`.
    pub fn jump_clock(&mut self, jump: Span, group: Option<usize>, now: Instant) {
        let affects = |index: usize| group.is_none_or(|group| group == index);
        for (_, tenant) in
            (self.tenants.iter_mut().enumerate()).filter(|&(index, _)| affects(index))
        {
            tenant.clock_offset = tenant.clock_offset + jump;
        }
        let slots =
            (0..self.copies).flat_map(|copy| self.store.slots_of(copy, |key| affects(key.group())));
        for slot in slots.collect::<Vec<_>>() {
            let (entry, place) = (self.store[slot], self.store.place(slot));
            if entry.expires == Instant::NEVER {
                continue;
            }
            // Going back revives nothing: neither an entry nor a stale window that has ended.
            let settings = self.settings(place.key);
            let windows = [
                Span::ZERO,
                settings.stale_while_revalidate,
                settings.stale_if_error,
            ];
            let ended = windows.into_iter().filter(|&it| entry.expires + it <= now);
            let latest = ended.max().map_or(Instant::NEVER, |window| now - window);
            self.set_expiry(place, slot, (entry.expires - jump).min(latest), now);
            self.set_timers(place, slot, now);
        }
    }
}
