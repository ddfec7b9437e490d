//! When the keys that were stored together have all expired. A run that ends sooner has not seen
//! their wave, and proves nothing about it.

use super::{Action, Conditions, Demand, Event, Group, Layer, Level, Scenario, Start, Traffic};
use crate::time::{Instant, Span};

impl Scenario {
    /// The latest moment at which a key of any start batch could expire.
    pub(crate) fn batch_expires_by(&self) -> Option<Instant> {
        let expiries = Level::ALL.into_iter().filter_map(|level| {
            let groups = self.groups().iter();
            let expiries = groups.filter_map(|group| last_expiry(group, group.layer(level)?));
            Some(self.after_clock_jumps(level, Instant::START, expiries.max()?))
        });
        expiries.max()
    }

    /// The latest moment at which a key of a `write` event's first turn could expire.
    pub(super) fn write_expires_by(&self, event: &Event) -> Option<Instant> {
        let Action::Write { ttl, .. } = event.action else {
            return None;
        };
        let groups = &self.phase_at(event.at).groups[..];
        let groups = event.group.map_or(groups, |index| &groups[index..=index]);
        let expiries = groups.iter().filter_map(|group| {
            let layer = group.layer(event.level)?;
            let ttl = ttl.or_else(|| layer.ttl.longest(layer.ttl.base))?;
            let written = event.at + event.over;
            Some(expiry(layer, written, written, ttl)).filter(|&at| at != Instant::NEVER)
        });
        Some(self.after_clock_jumps(event.level, event.at, expiries.max()?))
    }

    /// Whether runs end too soon to be trusted.
    pub(crate) fn is_short(&self) -> bool {
        !self.allow_short
            && self
                .batch_expires_by()
                .is_some_and(|last| last >= self.end())
    }

    fn after_clock_jumps(&self, level: Level, stored: Instant, expiry: Instant) -> Instant {
        let mut jumps = Vec::new();
        for event in self.events.iter().filter(|event| event.level == level) {
            if let Action::ClockJump(jump) = event.action {
                jumps.extend(
                    event
                        .schedule()
                        .moments_before(self.end())
                        .map(|at| (at, jump)),
                );
            }
        }
        jumps.sort_by_key(|&(at, _)| at);
        jumps.into_iter().fold(expiry, |expiry, (at, jump)| {
            if (stored..expiry).contains(&at) {
                at.max(expiry - jump)
            } else {
                expiry
            }
        })
    }
}

fn last_expiry(group: &Group, layer: &Layer) -> Option<Instant> {
    let Start::Batch = layer.start else {
        return None;
    };
    let traffic = &group.traffic;
    let rows = telling_rates(traffic, layer)
        .into_iter()
        .filter(|_| traffic.missing < 1.0);
    let rows = rows.filter_map(|rate| row_expiry(layer, rate));
    let no_row = layer.negative_ttl.filter(|_| traffic.missing > 0.0);
    let no_row = no_row.map(|ttl| {
        expiry(
            layer,
            Instant::START,
            Instant::START,
            layer.ttl.rounded(ttl),
        )
    });
    rows.chain(no_row).filter(|&at| at != Instant::NEVER).max()
}

/// The latest expiry of a key with `rate` requests per second, if the rules store it.
fn row_expiry(layer: &Layer, rate: f64) -> Option<Instant> {
    let policy = &layer.ttl;
    let idle = Conditions {
        rate,
        ..Conditions::default()
    };
    let longest = |base| Some(policy.jittered(policy.choose(base, idle)?, 1.0));
    let first = expiry(layer, Instant::START, Instant::START, longest(policy.base)?);
    let extended = layer.refresh_timer.and_then(|timer| {
        let fires = first - timer.before;
        let ttl = longest(timer.extend?)?;
        (first != Instant::NEVER && fires > Instant::START)
            .then(|| expiry(layer, Instant::START, fires, ttl))
    });
    Some(extended.unwrap_or(first))
}

/// When a value that dates from `born` expires, if it is given `ttl` at `now`.
fn expiry(layer: &Layer, born: Instant, now: Instant, ttl: Span) -> Instant {
    let age = (now + ttl).since_start();
    let aligned = layer.ttl.align.map_or(age, |step| age.rounded_up_to(step));
    (Instant::START + aligned).min(born + layer.age_limit.unwrap_or(Span::FOREVER))
}

/// Request rates of keys, among them one for each way in which the rules can treat a key.
fn telling_rates(traffic: &Traffic, layer: &Layer) -> Vec<f64> {
    let limits: Vec<_> = layer
        .ttl
        .rules
        .iter()
        .filter_map(|rule| rule.rate_above)
        .collect();
    if limits.is_empty() {
        return vec![0.0];
    }
    let (popularity, total) = (traffic.popularity(), traffic.rate_at(Instant::START));
    let rate = |key| total * popularity.share(key);
    // The hottest key, and the hottest that is not above each limit.
    let hottest_within = |limit: f64| match traffic.demand {
        Demand::Replay(_) => {
            let rates = (0..traffic.keys).map(rate);
            rates.filter(|&rate| rate <= limit).reduce(f64::max)
        }
        _ => first_where(traffic.keys, |key| rate(key) <= limit).map(rate),
    };
    limits
        .into_iter()
        .chain([f64::INFINITY])
        .filter_map(hottest_within)
        .collect()
}

/// The first number below `end` for which `holds`, given that it then holds for all later ones.
fn first_where(end: u32, holds: impl Fn(u32) -> bool) -> Option<u32> {
    let (mut low, mut high) = (0, end);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    (low < end).then_some(low)
}
