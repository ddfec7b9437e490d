//! Many keys missing at once for a reason other than their TTL.

use super::{Case, Finding, expiry_wave, passing_overload};
use crate::fact::Reason;
use crate::scenario::Action;
use crate::study::remedy;
use crate::text::{clock, duration, number, percent};
use crate::time::Span;

const NAME: (&str, &str) = ("mass_miss", "many keys missing at once");
const NO_WAVE: &str = "This is no wave of TTLs, so jitter does not help.";

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    by_event(case).or_else(|| by_traffic(case))
}

fn by_event(case: &Case<'_>) -> Option<Finding> {
    let (scenario, strain) = (
        case.scenario,
        case.strain.as_ref().filter(|it| it.has_many_keys())?,
    );
    strain.culprits().into_iter().find_map(|(cause, group)| {
        let event = scenario.event(cause.event?)?;
        let (deed, share) = match event.action {
            Action::Flush { share } => (format!("dropped {} of the keys", percent(share)), share),
            Action::Change { share } => (format!("invalidated {} of the keys", percent(share)), share),
            Action::ClockJump(jump) => (format!("moved the clock on by {}", duration(jump)), 0.0),
            Action::Write { .. } | Action::Restart { .. } | Action::Outage(_) => return None,
        };
        let at = event.schedule.last_before(case.spell.peak_at + Span::from_nanos(1));
        let what = format!("From {}, {} {deed}.", clock(at.unwrap_or(event.schedule.at)), case.event(event.id));
        let caution = match event.action {
            _ if expiry_wave::find_in_front(case).is_some() => "",
            Action::Flush { .. } if event.is_fault() => "Jitter does not help. A flush that is not `planned` is a fault, which the system must ride out.",
            _ => NO_WAVE,
        };
        let slower = remedy::slower(scenario, event, strain.time_for(share * strain.work(event.group)));
        let remedies = [vec![slower], strain.endurance(), vec![remedy::local_layer(scenario, &[group])]];
        let finding = case.blame_loads(NAME, group, cause.event, case.share(Some(group), |it| it == cause), what);
        Some(finding.warning_that(caution).cured_by(remedies.concat()))
    })
}

fn by_traffic(case: &Case<'_>) -> Option<Finding> {
    let strain = case.surge().filter(|it| it.has_many_keys())?;
    let (cause, group) = *strain.culprits().first()?;
    let is_plain = cause.event.is_none()
        && matches!(
            cause.reason,
            Reason::Expired | Reason::Cold | Reason::Evicted | Reason::Deleted | Reason::Refresh
        );
    let (before, after) = strain.rise_in_traffic().filter(|_| {
        is_plain
            && expiry_wave::find(case)
                .or_else(|| passing_overload::find(case))
                .is_none()
    })?;
    let event = case
        .setter(group, &["traffic.rate"], strain.busiest)
        .map(|it| it.id);
    let what = format!(
        "Traffic rose from {} to {} requests/s{}, and asked for keys that the cache did not hold.",
        number(before),
        number(after),
        case.during(event),
    );
    let finding = case.blame_loads(
        NAME,
        group,
        event,
        case.share(Some(group), |it| it == cause),
        what,
    );
    Some(finding.warning_that(NO_WAVE).cured_by(strain.endurance()))
}
