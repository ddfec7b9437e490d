//! A pool too small for the load that remains when expiries are spread and no load is repeated.

use super::steady::{least_load_at, load_at};
use super::strain::Strain;
use super::{Case, Finding, passing_overload};
use crate::scenario::{Layer, Scope};
use crate::study::remedy;
use crate::text::{clock, number};
use crate::time::{Instant, Span};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.strain.as_ref()?;
    if passing_overload::find(case).is_some() {
        return None;
    }
    let has_other_cause = case.trigger.is_some_and(|it| it.takes_many_keys())
        && strain.has_many_keys()
        || strain.herd().is_some();
    let verdict = match strain.is_steady_overload() {
        true => "and there are",
        false if strain.is_tight() && !has_other_cause => "but chance peaks need more than the",
        false => return None,
    };
    let when = match strain.is_as(Instant::START) {
        true => String::new(),
        false => format!(
            " with the traffic and settings at {}",
            clock(strain.busiest)
        ),
    };
    let mut settings = strain.room_for(strain.steady_need());
    let joined = remedy::coalesce(case.scenario, Scope::Fleet);
    let with_repeats = load_at(case.scenario, strain.busiest, |_| {}).connections;
    let verdict_on_defences = if with_repeats > strain.steady_need() && !joined.is_empty() {
        settings.extend(joined);
        "Repeated loads would fill a larger pool too. Besides coalescing,"
    } else {
        "Neither jitter nor coalescing helps:"
    };
    Some(Finding {
        kind: "small_pool",
        title: "a pool too small for the steady load",
        run: case.number,
        evidence: format!(
            "Even with expiries spread out and no load repeated, about {} queries/s remain{when}. \
             On average {} run at once, {verdict} {}.",
            number(strain.steady.queries_per_s),
            number(strain.steady.connections),
            strain.capacity(),
        ),
        advice: format!(
            "{verdict_on_defences} it takes more room, faster queries or fewer misses{}.",
            fewer_misses(case, strain),
        ),
        settings,
    })
}

/// The change to the cache that would lower the load most, if one lowers it by a quarter.
fn fewer_misses(case: &Case<'_>, strain: &Strain<'_>) -> String {
    type Change = fn(&mut Layer);
    let load = |change: Change| least_load_at(case.scenario, strain.busiest, change).connections;
    let changes: [(&str, Change); 3] = [
        ("twice the `ttl`", |it| {
            it.ttl.base = it.ttl.base + it.ttl.base
        }),
        ("no `bypass`", |it| it.bypass = 0.0),
        ("a `negative_ttl` of a minute", |it| {
            it.negative_ttl = it.negative_ttl.or(Some(Span::from_secs(60)));
        }),
    ];
    let now = load(|_| {});
    let loads = changes.map(|(name, change)| (name, load(change)));
    let best = loads
        .into_iter()
        .min_by(|one, other| one.1.total_cmp(&other.1));
    best.filter(|&(_, load)| load <= 0.75 * now)
        .map(|(name, load)| format!(" ({name} would leave {} at once)", number(load)))
        .unwrap_or_default()
}
