//! A pool too small for the load that remains when expiries are spread and no load is repeated.

use super::strain::Strain;
use super::{Case, Finding, missing_rows, passing_overload};
use crate::fact::{Reason, Repeat};
use crate::study::remedy;
use crate::text::number;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case
        .strain
        .as_ref()
        .filter(|it| it.is_of_database && it.is_steady_overload())?;
    let has_a_better_name = strain
        .culprit(|it| it.reason == Reason::Unreachable)
        .is_some()
        || missing_rows::find(case)
            .or_else(|| passing_overload::find(case))
            .is_some();
    (!has_a_better_name).then(|| finding(case, strain, "The steady load does not fit"))?
}

/// For a strain that nothing else explains.
pub(super) fn by_chance(case: &Case<'_>) -> Option<Finding> {
    finding(
        case,
        case.strain.as_ref()?,
        "Chance peaks of the steady load do not fit",
    )
}

fn finding(case: &Case<'_>, strain: &Strain<'_>, verdict: &str) -> Option<Finding> {
    let (cause, group) = *strain.culprits().first()?;
    let pressure = strain.pressure();
    let since = pressure.map_or_else(String::new, |(set, deed)| {
        format!(", since {} {deed}", case.event(set.id))
    });
    let firsts = strain.groups().map(|it| {
        case.run.groups[it]
            .activity
            .loads
            .sum(|(_, repeat)| repeat == Repeat::First)
    });
    let (what, cure) = match cause.reason {
        Reason::Expired | Reason::Refresh => (
            "of entries that had expired, which a longer `ttl` makes rarer",
            None,
        ),
        Reason::Uncached => (
            "of requests that no layer may answer",
            remedy::local_layer(case.scenario, &[group]),
        ),
        Reason::Evicted => (
            "of entries that had been evicted",
            super::evictions::more_capacity(case),
        ),
        Reason::Deleted => ("of entries that had been deleted", None),
        _ => ("of keys that were absent", None),
    };
    // Behind an endless queue nearly every load is a repeat, and the others say nothing of the need.
    let coalesce =
        remedy::coalesce(case.scenario, case.run).filter(|_| strain.is_fed_by_duplicates());
    let rate = match coalesce {
        Some(_) => String::new(),
        None => format!(
            " Over the run, {} loads a second repeated no other.",
            number(firsts.sum::<f64>() / case.run.ended.seconds())
        ),
    };
    let evidence = format!("{verdict}{since}.{rate} Most of the work was for loads {what}.");
    let room = strain.room_for(strain.steady_need());
    let says = "It takes more room, and coalescing, so that repeated loads do not fill it.";
    let both = (room[0].clone().zip(coalesce)).map(|(room, coalesce)| room.with(&coalesce, says));
    let remedies = [
        vec![cure, both],
        room,
        strain.fewer_queries(),
        strain.shedding(),
    ]
    .concat();
    let name = ("small_pool", "a pool too small for the steady load");
    let share = case.share(Some(group), |it| it == cause);
    let finding = case.blame_loads(
        name,
        group,
        pressure.map(|(set, _)| set.id),
        share,
        evidence,
    );
    Some(
        finding
            .warning_that("Jitter does not help.")
            .cured_by(remedies),
    )
}
