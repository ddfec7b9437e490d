//! Putting values into layers and taking them out, with what the rules need to know to choose a TTL.

use super::cache::Term;
use super::engine::Simulation;
use super::keys::{Key, Place};
use super::source::Value;
use crate::scenario::{Conditions, Level, Rule};
use crate::time::Span;

impl Simulation<'_> {
    /// Stores a value with a newly drawn TTL. `load_time` is how long it took, if it was loaded.
    #[inline]
    pub fn fill(&mut self, level: Level, place: Place, value: Value, load_time: Option<Span>) {
        let (now, key) = (self.now(), place.key);
        let (base, conditions) = (self.base_ttl(level, key), self.conditions(level, key));
        let layer = self.layer_mut(level);
        if let Some(term) = layer.draw_term(key, value, base, conditions, now) {
            layer.put(place, value, term, load_time, now);
        }
    }

    /// Stores the source's value in every copy, with no query. A `ttl` is exact.
    pub fn write(&mut self, level: Level, key: Key, ttl: Option<Span>) {
        let (value, now) = (self.read_source(key), self.now());
        for copy in 0..self.layers[level as usize].copies() {
            let place = Place { key, copy };
            match ttl.filter(|_| !value.missing) {
                Some(ttl) => {
                    self.layer_mut(level)
                        .put(place, value, Term::exact(ttl, now), None, now)
                }
                None => self.fill(level, place, value, None),
            }
        }
    }

    /// Drops a key from every copy.
    pub fn flush(&mut self, level: Level, key: Key) {
        let (now, layer) = (self.now(), self.layer_mut(level));
        (0..layer.copies()).for_each(|copy| layer.remove(Place { key, copy }, now));
    }

    /// The TTL before rules and jitter. A trace's own TTLs are those of the deepest layer.
    #[inline]
    pub fn base_ttl(&self, level: Level, key: Key) -> Span {
        let is_deepest = |_: &Span| self.group_of(key).path().all(|(other, _)| other <= level);
        let traced = self.traffic.traced_ttl(key.group(), self.keys.rank(key));
        traced
            .filter(is_deepest)
            .unwrap_or(self.settings(level, key).ttl.base)
    }

    #[inline(always)]
    pub fn conditions(&mut self, level: Level, key: Key) -> Conditions {
        match &self.settings(level, key).ttl.rules[..] {
            [] => Conditions::default(),
            rules => self.conditions_for(rules, key),
        }
    }

    fn conditions_for(&mut self, rules: &[Rule], key: Key) -> Conditions {
        let slept_reads = match rules.iter().any(|rule| rule.reads_above.is_some()) {
            true => self
                .sleep
                .draw_reads(key, self.agenda.now(), &mut self.recorder),
            false => 0,
        };
        Conditions {
            load: self.pool_load(),
            rate: self.key_rate(key),
            reads: self.heat.add_reads(key, slept_reads),
        }
    }

    /// The key's true requests per second.
    pub fn key_rate(&self, key: Key) -> f64 {
        let share = self.heat.popularity(key.group()).share(self.keys.rank(key));
        share * self.group_of(key).traffic.rate_at(self.now())
    }
}
