//! What the last state of a run holds in store. Each entry is lost once more, when its own expiry
//! says, and asks for connections for a while; after that it counts with its long-run average.

use super::System;
use crate::fact::{Key, Level, Observer, Place};
use crate::metrics::{Demands, Forecast, Origin, SteadyLoad};
use crate::scenario::{Action, Demand, Pick, Start};
use crate::sim::layer::Held;
use crate::sim::random::{Concern, Draw, Rng, Seed};
use crate::time::{Instant, Span};

/// So many copies of an upper layer stand for all of them.
const COPIES_SEEN: u32 = 16;

impl<O: Observer> System<'_, O> {
    /// `trouble_since` is when the spell of trouble began that is still going on.
    pub fn forecast(&mut self, trouble_since: Option<Instant>, seed: Seed) -> Forecast {
        let (now, rng) = (self.now(), &mut seed.rng(Concern::Forecast));
        let limit = self.scenario.strain_limit(self.phase);
        let lately = trouble_since.map_or(now, |since| now - (now - since).scaled(0.25));
        let mut least = self.uncached_load();
        let mut demands = Demands::new(now, least.connections);
        let [mut requests, mut life, mut refilled, mut absent] = [0.0; 4];
        for (last, place, weight) in self.sample(rng) {
            let (key, layer) = (place.key, &self.layers[last as usize]);
            let held = layer.held(place).filter(|it| it.expires > now);
            let is_crowded_out = held.is_none() && layer.is_full(place.copy);
            let (mut due, mut origin) = match &held {
                Some(held) => self.next_loss(last, key, held, rng),
                None => (now, Origin::Absent),
            };
            let (opens, hider, open) = self.cover_above(last, key, due, rng);
            if let Some(level) = hider {
                (due, origin) = (opens, Origin::Hidden(level));
            }
            let renewal = self.renewal(last, key, open, is_crowded_out);
            let (rate, loads, query_time) = (renewal.rate, renewal.loads, renewal.query_time);
            // No timer reloads a key that is absent.
            let wait = if held.is_some() { 0.0 } else { rate.recip() };
            let spread = renewal.spread.max(wait + query_time);
            let height = loads * query_time / spread;
            if height > limit / 4.0 && origin != Origin::Absent {
                origin = Origin::HotKey;
            }
            // The wait for a request is exponential, which gives a wave its tail.
            let ends =
                due + Span::from_seconds(query_time + (spread - query_time) * rng.exponential());
            let after = weight * renewal.steady();
            demands.add_steady(weight * renewal.bypassing);
            demands.add(
                due..ends,
                weight * height,
                after,
                query_time,
                (key.group(), origin),
            );
            least.add(
                weight * (renewal.steady() / loads.max(1.0) + renewal.bypassing),
                query_time,
            );
            requests += weight * rate;
            life += weight * rate * renewal.life.min(Span::FOREVER.seconds());
            match held {
                Some(held) if held.born >= lately => refilled += weight * rate,
                None if renewal.life > 0.0 => absent += weight * rate,
                _ => {}
            }
        }
        let batches = self.layers.iter().map(|layer| layer.batch_ends());
        Forecast {
            batch_ends: batches.max().unwrap_or_default(),
            steady: demands.steady.min(self.most_loads()),
            least: SteadyLoad {
                connections: least.connections.min(self.most_loads()),
                ..least
            },
            life: Span::from_seconds(life / f64::max(requests, f64::MIN_POSITIVE)),
            refilled: if absent > 0.0 {
                refilled / (refilled + absent)
            } else {
                1.0
            },
            surges: demands.surges(limit, self.database.pools().into(), self.most_loads()),
        }
    }

    /// Clients do not ask while they wait, so they bound the loads that nothing else starts.
    fn most_loads(&self) -> f64 {
        let most = self.phase.groups.iter().map(|group| {
            let is_unprompted = (group.path()).any(|(_, it)| {
                it.refresh_timer.is_some() || it.stale_while_revalidate > Span::ZERO
            });
            match group.traffic.demand {
                Demand::Clients { count, .. }
                    if !is_unprompted && self.scenario.app.timeout.is_none() =>
                {
                    count.into()
                }
                _ => f64::INFINITY,
            }
        });
        most.sum()
    }

    /// When an entry will next have to be loaded, and what decided that.
    fn next_loss(
        &mut self,
        level: Level,
        key: Key,
        held: &Held,
        rng: &mut Rng,
    ) -> (Instant, Origin) {
        let (settings, now) = (self.settings(level, key), self.now());
        let mut origin = match (held.event, &settings.start) {
            (Some(event), _) => Origin::Written(event),
            (None, Start::Snapshot(_)) if held.born <= Instant::START => Origin::Snapshot,
            _ if settings.refresh_timer.is_some_and(|it| it.extend.is_some()) => Origin::Extended,
            _ if !settings.ttl.rules.is_empty() => Origin::Ruled,
            _ => Origin::Loaded,
        };
        let mut due = held.expires;
        if let Some(timer) = settings.refresh_timer.filter(|_| held.is_armed) {
            due = due - timer.before;
            if let Some(term) = self.layers[level as usize].extension(key, held.born, due) {
                (due, origin) = (term.expires, Origin::Extended);
            }
        }
        let lookups = self.key_rate(key) / f64::from(self.layers[level as usize].copies());
        if settings.sliding && rng.exponential() < lookups * (due - now).seconds() {
            due = settings.too_old_at(held.born);
        }
        if let Some(renewed) = self.renewed_by_writes(held, due) {
            (due, origin) = renewed;
        }
        let deleted = now + Span::from_seconds(rng.exponential() / self.delete_rate(level, key));
        if deleted < due {
            (due, origin) = (deleted, Origin::Loaded);
        }
        (due.max(now), origin)
    }

    /// When an entry is lost if a repeating `write` comes back to it before it is `due`.
    fn renewed_by_writes(&self, held: &Held, due: Instant) -> Option<(Instant, Origin)> {
        let event = self.scenario.event(held.event?)?;
        let (Action::Write { share, .. }, Some(every)) = (event.action, event.schedule.every)
        else {
            return None;
        };
        let period = if event.pick == Pick::Next {
            every.scaled(share.recip().ceil())
        } else {
            every
        };
        let repeats_left =
            (event.schedule.times).map(|times| times - event.schedule.count_before(self.now()));
        let put_off = repeats_left.map_or(Span::FOREVER, |left| every.scaled(left as f64));
        (held.born + period <= due).then(|| (due + put_off, Origin::Written(event.id)))
    }

    /// Until when the layers above `last` hide a loss that is `due`, which one does, and the share of
    /// the requests that then gets past them.
    fn cover_above(
        &mut self,
        last: Level,
        key: Key,
        due: Instant,
        rng: &mut Rng,
    ) -> (Instant, Option<Level>, f64) {
        let (mut opens, mut hider, mut open) = (due, None, 1.0);
        let slack = Span::from_seconds(self.group_of(key).query_time.mean_seconds());
        for (level, layer) in self.group_of(key).path().filter(|&(level, _)| level < last) {
            let copies = self.layers[level as usize].copies();
            let first = rng.one_of(copies);
            let losses = Vec::from_iter((0..copies.min(COPIES_SEEN)).map(|offset| {
                let place = Place {
                    key,
                    copy: (first + offset) % copies,
                };
                let held = self.layers[level as usize].held(place);
                held.map_or(self.now(), |held| self.next_loss(level, key, &held, rng).0)
            }));
            let soonest = losses
                .iter()
                .fold(Instant::NEVER, |soonest, &it| soonest.min(it));
            if soonest > opens && layer.bypass == 0.0 {
                (opens, hider) = (soonest, Some(level));
            }
            // Copies that are lost sooner will have been filled again, unless there is no room.
            let is_open = |&&at: &&Instant| match at <= self.now() {
                true => opens == self.now() || self.layers[level as usize].is_full(first),
                false => opens <= at && at <= opens + slack,
            };
            open *= losses.iter().filter(is_open).count() as f64 / losses.len() as f64;
        }
        (opens, hider, open)
    }
}
