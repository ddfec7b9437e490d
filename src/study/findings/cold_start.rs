//! An empty cache after a deploy, in a new instance, or at the start.

use super::{Case, Finding};
use crate::fact::Reason;
use crate::study::remedy;
use crate::text::clock;
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, strain) = (
        case.scenario,
        case.strain.as_ref().filter(|it| it.has_many_keys())?,
    );
    let (cause, group) =
        strain.culprit(|it| matches!(it.reason, Reason::Cold | Reason::Restarted))?;
    let is_scaled_up = strain.phase.fleet.instances > scenario.initial.fleet.instances;
    let scaling = case
        .setter(group, &["app.instances"], strain.busiest)
        .filter(|_| is_scaled_up);
    let (title, event, what, first) = match (cause.event.and_then(|it| scenario.event(it)), scaling)
    {
        (Some(event), _) => {
            let at = event
                .schedule
                .last_before(case.spell.peak_at + Span::from_nanos(1));
            let what = format!(
                "From {}, {} emptied the local layer.",
                clock(at.unwrap_or(event.schedule.at)),
                case.event(event.id)
            );
            // Each instance gets the time to load every key, or less if the backlog was brief.
            let backlog = (strain.demand * strain.query_time() / strain.limit).max(1.0);
            let refill = (4.0 * backlog).min(strain.time_for(strain.work(event.group)));
            let instances = strain.phase.fleet.instances;
            let slower = remedy::slower(scenario, event, f64::from(instances) * refill)
                .filter(|_| instances > 1);
            (
                "a cold start after a deploy",
                Some(event.id),
                what,
                vec![slower, remedy::shared_cache(scenario)],
            )
        }
        (None, Some(set)) => {
            let what = format!(
                "The instances that {} added had an empty local layer.",
                case.event(set.id)
            );
            (
                "a cold start in new instances",
                Some(set.id),
                what,
                vec![remedy::shared_cache(scenario)],
            )
        }
        (None, None) if strain.rise_in_traffic().is_some() || strain.is_steady_overload() => {
            return None;
        }
        (None, None) => (
            "a cold start",
            None,
            "The cache was empty at 0.".to_owned(),
            vec![remedy::warm_start(scenario)],
        ),
    };
    let finding = case.blame_loads(
        ("cold_start", title),
        group,
        event,
        case.share(Some(group), |it| it == cause),
        what,
    );
    Some(
        finding
            .warning_that("Nothing had expired, so jitter does not help.")
            .cured_by([first, strain.endurance()].concat()),
    )
}
