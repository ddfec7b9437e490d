//! A pool too small for the load that remains when expiries are spread and no load is repeated.

use super::strain::Strain;
use super::{Case, Finding, passing_overload};
use crate::fact::Reason;
use crate::scenario::Scope;
use crate::study::remedy;
use crate::text::{clock, number};
use crate::time::Instant;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.strain.as_ref()?;
    if passing_overload::find(case).is_some() {
        return None;
    }
    let has_other_cause =
        case.trigger.is_some() && strain.has_many_keys() || strain.herd().is_some();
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
    let with_repeats = case.run.evidence.forecast.steady;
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
            fewer_misses(strain),
        ),
        settings,
    })
}

/// The setting that bears on most of the loads.
fn fewer_misses(strain: &Strain<'_>) -> &'static str {
    match strain.cause.map(|cause| cause.reason) {
        Some(Reason::Expired | Reason::Refresh) => {
            " (most are expiries, which a longer `ttl` makes rarer)"
        }
        Some(Reason::Missing) => {
            " (most are of keys with no row, which a `negative_ttl` would keep)"
        }
        Some(Reason::Uncached) => {
            " (most are of requests that no layer may answer, as with `bypass`)"
        }
        Some(Reason::Evicted) => " (most are evictions, which more `capacity` makes rarer)",
        Some(Reason::Unreachable) => {
            " (most follow failed lookups, which `cache.on_error` can fail instead)"
        }
        _ => "",
    }
}
