//! The defences of a layer.

use super::{GroupLayer, guarding_layers, last_layers, layers, lifetime, round};
use crate::scenario::{Level, Override, Scenario, Scope};
use crate::time::{Instant, Span};

/// One load of a key at a time within `scope`, at the layer next to the database.
pub(in crate::study) fn coalesce(scenario: &Scenario, scope: Scope) -> Vec<Override> {
    let gains = |it: &GroupLayer<'_>| match (it.layer.coalesce.map(|it| it.scope), scope) {
        (None, Scope::Instance) => places(scenario, it.level) > 1,
        (Some(Scope::Instance), Scope::Fleet) => places(scenario, it.level) > 1,
        (None, Scope::Fleet) => true,
        (Some(_), _) => false,
    };
    let value = match scope {
        Scope::Instance => "instance",
        Scope::Fleet => "fleet",
    };
    let gainers = last_layers(scenario).filter(gains);
    scenario.amended(gainers.map(|it| it.set("coalesce", value)))
}

/// How many loads of a key `coalesce = "instance"` allows at once.
pub(in crate::study) fn places(scenario: &Scenario, level: Level) -> u32 {
    match scenario.storage(level) {
        Some(edge) if level == Level::Edge => edge.copies,
        _ => scenario.app.instances,
    }
}

/// Locks that hold, and waiters that wait, for twice a load of `load_time` seconds.
pub(in crate::study) fn longer_lock(scenario: &Scenario, load_time: f64) -> Vec<Override> {
    let enough = round::span_up(2.0 * load_time);
    let amendments = layers(scenario).flat_map(|it| {
        let lock = it.layer.coalesce.map(|it| it.lock).unwrap_or_default();
        let limits = [
            ("lock.ttl", lock.ttl),
            ("lock.wait", lock.wait.filter(|_| !lock.then_fail)),
        ];
        let short = limits.into_iter();
        let short = short.filter(|(_, limit)| limit.is_some_and(|limit| limit < enough));
        short.map(move |(key, _)| it.set(key, enough))
    });
    scenario.amended(amendments)
}

/// A stale window of `share` of the TTL, or of what the budget has room for if it has any. The
/// window closes well before the run ends, so that it cannot hide the trouble at `trouble_at`.
pub(in crate::study) fn stale_while_revalidate(
    scenario: &Scenario,
    share: f64,
    trouble_at: Instant,
) -> Vec<Override> {
    let amendments = expiring_layers(scenario).filter_map(|it| {
        let room = lifetime::room_in_budget(it.group).scaled(1.0 / it.group.path().count() as f64);
        let window = (lifetime::shortest(it.layer).scaled(share))
            .min((scenario.end() - trouble_at).scaled(0.5))
            .min(if room > Span::ZERO {
                room
            } else {
                Span::FOREVER
            });
        let window = round::span_down(window);
        (window > it.layer.stale_while_revalidate).then(|| it.set("stale_while_revalidate", window))
    });
    scenario.amended(amendments)
}

pub(in crate::study) fn xfetch(scenario: &Scenario, beta: f64) -> Vec<Override> {
    let gainers = expiring_layers(scenario).filter(|it| it.layer.xfetch < Some(beta));
    scenario.amended(gainers.map(|it| it.set("xfetch", beta)))
}

fn expiring_layers(scenario: &Scenario) -> impl Iterator<Item = GroupLayer<'_>> {
    guarding_layers(scenario).filter(|it| lifetime::shortest(it.layer) < Span::FOREVER)
}
