//! How long a stored value lives.

use crate::time::Span;

#[derive(Clone, Debug)]
pub(crate) struct TtlPolicy {
    /// [`Span::FOREVER`] for `"never"`.
    pub base: Span,
    pub jitter: Jitter,
    /// `jitter_per = "shard"`.
    pub jitter_per_shard: bool,
    /// Zero for no floor.
    pub min: Span,
    pub round: Option<Span>,
    pub align: Option<Span>,
    pub rules: Vec<Rule>,
}

/// A uniform offset between two ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Jitter {
    pub low: Offset,
    pub high: Offset,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Offset {
    /// Of the TTL in use.
    Share(f64),
    Fixed(Span),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rule {
    pub load_below: Option<f64>,
    pub rate_above: Option<f64>,
    pub reads_above: Option<u64>,
    pub ttl: Option<Span>,
    pub jitter: Option<Jitter>,
    /// `store = false`.
    pub skip: bool,
}

/// What rules may ask about at a fill.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Conditions {
    /// Busy share of the pool.
    pub load: f64,
    /// The key's requests per second.
    pub rate: f64,
    pub reads: u64,
}

/// A TTL before its jitter is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lifetime {
    pub ttl: Span,
    pub jitter: Jitter,
}

impl Jitter {
    pub const NONE: Self = Self {
        low: Offset::Fixed(Span::ZERO),
        high: Offset::Fixed(Span::ZERO),
    };
}

impl Offset {
    pub fn of(self, ttl: Span) -> Span {
        match self {
            Offset::Share(share) => ttl.scaled(share),
            Offset::Fixed(offset) => offset,
        }
    }
}

impl Rule {
    /// What applies when no rule holds: everything comes from the layer.
    const FALLBACK: Self = Self {
        load_below: None,
        rate_above: None,
        reads_above: None,
        ttl: None,
        jitter: None,
        skip: false,
    };

    /// Whether this rule holds whenever `other` does.
    fn covers(&self, other: &Rule) -> bool {
        self.load_below
            .is_none_or(|limit| other.load_below.is_some_and(|theirs| theirs <= limit))
            && self
                .rate_above
                .is_none_or(|limit| other.rate_above.is_some_and(|theirs| theirs >= limit))
            && self
                .reads_above
                .is_none_or(|limit| other.reads_above.is_some_and(|theirs| theirs >= limit))
    }

    pub fn holds(&self, conditions: Conditions) -> bool {
        self.load_below.is_none_or(|limit| conditions.load < limit)
            && self.rate_above.is_none_or(|limit| conditions.rate > limit)
            && self
                .reads_above
                .is_none_or(|limit| conditions.reads > limit)
    }
}

impl TtlPolicy {
    /// What the rules make of the TTL `base`; `None` if the value is not to be stored.
    #[inline]
    pub fn choose(&self, base: Span, conditions: Conditions) -> Option<Lifetime> {
        let rule = self.rules.iter().find(|rule| rule.holds(conditions));
        let lifetime = Lifetime {
            ttl: rule.and_then(|rule| rule.ttl).unwrap_or(base),
            jitter: rule.and_then(|rule| rule.jitter).unwrap_or(self.jitter),
        };
        rule.is_none_or(|rule| !rule.skip).then_some(lifetime)
    }

    /// Whether some fill gets as far as the rule at `index`, or past the last if there is none.
    pub fn reaches(&self, index: usize) -> bool {
        let rule = self.rules.get(index).unwrap_or(&Rule::FALLBACK);
        !self
            .rules
            .iter()
            .take(index)
            .any(|earlier| earlier.covers(rule))
    }

    /// The rules that can apply, with an empty one last if it can happen that none holds.
    pub fn reachable_rules(&self) -> impl Iterator<Item = &Rule> {
        let rules = self.rules.iter().chain([&Rule::FALLBACK]).enumerate();
        rules
            .filter(|&(index, _)| self.reaches(index))
            .map(|(_, rule)| rule)
    }

    /// Everything that the rules can make of the TTL `base`.
    pub fn lifetimes(&self, base: Span) -> impl Iterator<Item = Lifetime> {
        self.reachable_rules()
            .filter(|rule| !rule.skip)
            .map(move |rule| Lifetime {
                ttl: rule.ttl.unwrap_or(base),
                jitter: rule.jitter.unwrap_or(self.jitter),
            })
    }

    /// For each of [`Self::lifetimes`], the shortest and the longest TTL that can be drawn.
    pub fn ranges(&self, base: Span) -> impl Iterator<Item = (Span, Span)> {
        let lifetimes = self.lifetimes(base);
        lifetimes.map(|it| (self.jittered(it, 0.0), self.jittered(it, 1.0)))
    }

    /// The longest TTL that can be drawn for `base`; `None` if the rules store nothing.
    pub fn longest(&self, base: Span) -> Option<Span> {
        self.ranges(base).map(|(_, longest)| longest).max()
    }

    /// The TTL at `position`, from 0 to 1, of the jitter's range, after the floor and rounding.
    #[inline]
    pub fn jittered(&self, Lifetime { ttl, jitter }: Lifetime, position: f64) -> Span {
        if ttl == Span::FOREVER {
            return ttl;
        } else if jitter == Jitter::NONE {
            return self.rounded(ttl.max(self.min));
        }
        let offset = match (jitter.low, jitter.high) {
            (Offset::Share(low), Offset::Share(high)) => ttl.scaled(low + (high - low) * position),
            (low, high) => low.of(ttl) + (high.of(ttl) - low.of(ttl)).scaled(position),
        };
        self.rounded((ttl + offset).max(self.min))
    }

    pub fn rounded(&self, ttl: Span) -> Span {
        self.round.map_or(ttl, |step| ttl.rounded_up_to(step))
    }
}
