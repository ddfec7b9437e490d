//! The defences of a layer.

use super::{lifetime, round};
use crate::scenario::{Override, Scenario, Scope};
use crate::study::layers::{GroupLayer, guarding_layers, last_layers, layers};
use crate::time::{Instant, Span};

/// One load of a key at a time within `scope`, at the layer next to the database.
pub(in crate::study) fn coalesce(scenario: &Scenario, scope: Scope) -> Vec<Override> {
    let gains = |it: &GroupLayer<'_>| match (it.layer.coalesce.map(|it| it.scope), scope) {
        (None, Scope::Instance) => scenario.lock_owners(it.level) > 1,
        (Some(Scope::Instance), Scope::Fleet) => scenario.lock_owners(it.level) > 1,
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

pub(in crate::study) fn stale_while_revalidate(
    scenario: &Scenario,
    share: f64,
    trouble_at: Instant,
) -> Vec<Override> {
    let amendments = expiring_layers(scenario).filter_map(|it| {
        let window = stale_window(scenario, it, share, trouble_at);
        (window > it.layer.stale_while_revalidate).then(|| it.set("stale_while_revalidate", window))
    });
    scenario.amended(amendments)
}

/// Only where queries fail by themselves. Of an overload it would hide the symptom alone.
pub(in crate::study) fn stale_if_error(
    scenario: &Scenario,
    share: f64,
    trouble_at: Instant,
) -> Vec<Override> {
    let has_errors = scenario.distinct_phases().any(|it| it.db.errors > 0.0);
    let amendments = expiring_layers(scenario).filter_map(|it| {
        let window = stale_window(scenario, it, share, trouble_at);
        (has_errors && window > it.layer.stale_if_error).then(|| it.set("stale_if_error", window))
    });
    scenario.amended(amendments)
}

/// `share` of the TTL, or what the budget has room for if it has any. The window closes well
/// before the run ends, so that it cannot hide the trouble at `trouble_at`.
fn stale_window(scenario: &Scenario, at: GroupLayer<'_>, share: f64, trouble_at: Instant) -> Span {
    let room = lifetime::room_in_budget(at.group).scaled(1.0 / at.group.path().count() as f64);
    let window = (lifetime::shortest(at.layer).scaled(share))
        .min((scenario.end() - trouble_at).scaled(0.5))
        .min(if room > Span::ZERO {
            room
        } else {
            Span::FOREVER
        });
    round::span_down(window)
}

/// "No such row" is kept for a minute, or less if values are, and expires at least twice in a run.
pub(in crate::study) fn negative_ttl(scenario: &Scenario) -> Vec<Override> {
    let gainers = last_layers(scenario)
        .filter(|it| it.group.traffic.missing > 0.0 && it.layer.negative_ttl.is_none());
    scenario.amended(gainers.map(|it| {
        let ttl = (lifetime::shortest(it.layer).min(Span::from_secs(60)))
            .min(scenario.duration.scaled(0.4));
        it.set("negative_ttl", round::span_down(ttl))
    }))
}

pub(in crate::study) fn xfetch(scenario: &Scenario, beta: f64) -> Vec<Override> {
    let gainers = expiring_layers(scenario).filter(|it| it.layer.xfetch < Some(beta));
    scenario.amended(gainers.map(|it| it.set("xfetch", beta)))
}

fn expiring_layers(scenario: &Scenario) -> impl Iterator<Item = GroupLayer<'_>> {
    guarding_layers(scenario).filter(|it| lifetime::shortest(it.layer) < Span::FOREVER)
}
