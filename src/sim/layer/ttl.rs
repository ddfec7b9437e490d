//! Draws the TTL of a value that is about to be stored.

use super::Layer;
use crate::fact::Key;
use crate::scenario::{Conditions, Jitter, Lifetime};
use crate::sim::random::Draw;
use crate::sim::source::Value;
use crate::time::{Instant, Span};

/// A TTL, and when it ends.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Term {
    pub ttl: Span,
    pub expires: Instant,
}

impl Term {
    /// With no jitter, rounding or alignment.
    pub fn exact(ttl: Span, from: Instant) -> Self {
        Self {
            ttl,
            expires: from + ttl,
        }
    }
}

impl Layer<'_> {
    /// The term of `value` if stored at `from`, where the TTL before rules and jitter is `base`.
    /// `None` if it is not to be stored.
    #[inline(always)]
    pub fn draw_term(
        &mut self,
        key: Key,
        value: Value,
        base: Span,
        conditions: Conditions,
        from: Instant,
    ) -> Option<Term> {
        let settings = self.settings(key);
        if value.is_missing() {
            return Some(Term::exact(
                settings.ttl.rounded(settings.negative_ttl?),
                from,
            ));
        }
        let lifetime = settings.ttl.choose(base, conditions)?;
        Some(self.jittered_term(key, lifetime, from))
    }

    /// What [`Layer::draw_term`] gives from the layer's own TTL, at `position` of the jitter's range.
    pub fn ttl_at(
        &self,
        position: f64,
        key: Key,
        value: Value,
        conditions: Conditions,
    ) -> Option<Span> {
        let settings = self.settings(key);
        let policy = &settings.ttl;
        if value.is_missing() {
            return settings.negative_ttl.map(|ttl| policy.rounded(ttl));
        }
        Some(policy.jittered(policy.choose(policy.base, conditions)?, position))
    }

    fn shard_position(&self, key: Key) -> f64 {
        self.shard_positions[key.id as usize % self.shard_positions.len()]
    }

    #[inline(always)]
    pub(super) fn jittered_term(&mut self, key: Key, lifetime: Lifetime, from: Instant) -> Term {
        let policy = &self.settings(key).ttl;
        let position = if lifetime.jitter == Jitter::NONE {
            0.0
        } else if policy.jitter_per_shard {
            self.shard_position(key)
        } else {
            self.ttl_rng.fraction()
        };
        self.aligned_term(key, policy.jittered(lifetime, position), from)
    }

    #[inline(always)]
    pub(super) fn aligned_term(&self, key: Key, ttl: Span, from: Instant) -> Term {
        let mut term = Term::exact(ttl, from);
        if let Some(step) = self
            .settings(key)
            .ttl
            .align
            .filter(|_| ttl != Span::FOREVER)
        {
            let offset = self.tenants[key.group()].clock_offset;
            let on_layer_clock = (term.expires + offset).since_start().rounded_up_to(step);
            term.expires = Instant::START + on_layer_clock - offset;
        }
        term
    }
}
