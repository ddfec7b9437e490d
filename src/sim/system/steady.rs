//! `start = "steady"`: each key is at a random point of its long-run cycle, in which it is fresh,
//! then waits for a request, then loads.

use super::System;
use crate::fact::{Key, Level, Observer};
use crate::scenario::{Conditions, Layer};
use crate::sim::layer::Term;
use crate::sim::random::{Draw, Rng};
use crate::sim::source::Value;
use crate::time::{Instant, Span};

/// Enough cycles for a key to forget where it began and fall in step with `align_expiry`.
const SETTLING_CYCLES: f64 = 4.0;
/// One entry in a million outlives so many mean gaps between deletes.
const LONGEST_GAP: f64 = 14.0;
/// A sliding entry that is read often would be of any age. It counts as at most so many TTLs old.
const OLDEST_IN_TTLS: f64 = 100.0;

/// One key's cycle in one copy. Times are in seconds.
struct Cycle {
    /// No entry is fresh for longer.
    longest: f64,
    /// The mean time to the next request.
    wait: f64,
    load: f64,
    /// The mean time between deletes that arrive.
    delete_gap: f64,
}

/// The last value that was stored before the run.
struct Past {
    stored: Instant,
    term: Term,
    deleted: Instant,
}

impl<O: Observer> System<'_, O> {
    /// What a copy holds of `key` after a long run with `pool_load` of the pool busy.
    pub(super) fn steady_entry(
        &mut self,
        level: Level,
        key: Key,
        pool_load: f64,
        rng: &mut Rng,
    ) -> Option<(Value, Term)> {
        let (settings, group) = (self.settings(level, key), self.group_of(key));
        let conditions = Conditions {
            load: pool_load,
            ..self.conditions(level, key)
        };
        let (value, rate) = (self.source.read(key, Instant::START), self.key_rate(key));
        let layer = &mut self.layers[level as usize];
        let change_gap = (group.traffic.changes_every).map_or(f64::INFINITY, Span::seconds);
        let unheard = settings.invalidation.map_or(1.0, |channel| channel.loss);
        let delete_gap = change_gap / (1.0 - unheard);

        let longest = layer.ttl_at(1.0, key, value, conditions)?;
        let longest = longest.min(settings.age_limit.unwrap_or(Span::FOREVER));
        if longest == Span::FOREVER && delete_gap.is_infinite() {
            return Some((value, Term::exact(longest, Instant::START)));
        }
        let cycle = Cycle {
            longest: longest.seconds().min(delete_gap * LONGEST_GAP),
            wait: f64::from(layer.copies()) / (rate * (1.0 - settings.bypass)),
            load: group.query_time.mean_seconds(),
            delete_gap,
        };
        let term_from = |stored| {
            let term = layer.draw_term(key, value, settings.ttl.base, conditions, stored)?;
            let expires = term.expires.min(settings.too_old_at(stored));
            Some(Term { expires, ..term })
        };
        let past = match settings.ttl.align {
            _ if cycle.wait.is_infinite() => None,
            _ if settings.sliding => cycle.slide(settings, term_from, rng),
            Some(step) => cycle.play_through(step, term_from, rng),
            None => cycle.interrupt(term_from, rng),
        }?;

        let (born, age) = (past.stored, (Instant::START - past.stored).seconds());
        let gone = (settings.kept_until(past.term.expires, born)).min(past.deleted);
        let outdated = rng.chance(-(-age * unheard / change_gap).exp_m1());
        let version = value.version.saturating_sub(outdated.into());
        (gone > Instant::START).then_some((
            Value {
                born,
                version,
                ..value
            },
            past.term,
        ))
    }
}

impl Cycle {
    fn next_delete(&self, after: Instant, rng: &mut Rng) -> Instant {
        match self.delete_gap.is_finite() {
            true => after + Span::from_seconds(self.delete_gap * rng.exponential()),
            false => Instant::NEVER,
        }
    }

    /// Draws a cycle and a point in the longest one until the point falls within the cycle, since
    /// a moment is more likely to fall in a long cycle than in a short one. `None` if it is loading.
    fn interrupt(
        &self,
        mut term_from: impl FnMut(Instant) -> Option<Term>,
        rng: &mut Rng,
    ) -> Option<Past> {
        loop {
            let point = rng.fraction() * (self.longest + self.wait + self.load);
            let term = term_from(Instant::START)?;
            let deleted = self.next_delete(Instant::START, rng);
            let fresh = term.expires.min(deleted).seconds();
            let age = Span::from_seconds(match point - fresh {
                ..0.0 => point,
                past if past < self.wait => fresh + self.wait * rng.exponential(),
                past if past < self.wait + self.load => return None,
                _ => continue,
            });
            let earlier = |time| {
                if time == Instant::NEVER {
                    time
                } else {
                    time - age
                }
            };
            return Some(Past {
                stored: Instant::START - age,
                term: Term {
                    expires: earlier(term.expires),
                    ..term
                },
                deleted: earlier(deleted),
            });
        }
    }

    /// A sliding entry is there if its last read was within its TTL. It dates from the start of the
    /// run of such reads, or from the last delete or age limit if that is later.
    fn slide(
        &self,
        settings: &Layer,
        mut term_from: impl FnMut(Instant) -> Option<Term>,
        rng: &mut Rng,
    ) -> Option<Past> {
        let idle = self.wait * rng.exponential();
        let term = term_from(Instant::START - Span::from_seconds(idle))?;
        let ttl = term.ttl.seconds();
        let run = (self.wait * (ttl / self.wait).exp_m1() - ttl).clamp(0.0, ttl * OLDEST_IN_TTLS);
        let since_delete = self.delete_gap * rng.exponential();
        let mut age = (idle + run * rng.exponential()).min(since_delete);
        if let Some(limit) = settings.age_limit.map(Span::seconds).filter(|&it| it < age) {
            age = limit * rng.fraction();
        }
        let stored = Instant::START - Span::from_seconds(age.max(idle));
        let expires = term.expires.min(settings.too_old_at(stored));
        let (term, deleted) = (Term { expires, ..term }, Instant::NEVER);
        (idle < since_delete).then_some(Past {
            stored,
            term,
            deleted,
        })
    }

    /// Aligned expiries depend on the time of day, so the last few cycles are played in full.
    fn play_through(
        &self,
        step: Span,
        mut term_from: impl FnMut(Instant) -> Option<Term>,
        rng: &mut Rng,
    ) -> Option<Past> {
        let fresh = (self.longest + step.seconds()).min(self.delete_gap * LONGEST_GAP);
        let lead = (fresh + self.wait + self.load) * SETTLING_CYCLES * (1.0 + rng.fraction());
        let mut stored = Instant::START - Span::from_seconds(lead);
        loop {
            let (term, deleted) = (term_from(stored)?, self.next_delete(stored, rng));
            let next = term.expires.min(deleted).max(stored + Span::from_nanos(1))
                + Span::from_seconds(self.wait * rng.exponential() + self.load);
            if next > Instant::START {
                return Some(Past {
                    stored,
                    term,
                    deleted,
                });
            }
            stored = next;
        }
    }
}
