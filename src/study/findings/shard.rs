//! A shard of the shared cache that is down, full or too slow.

use super::strain::Strain;
use super::{Case, Finding, pressure};
use crate::fact::{Failure, Level, Reason};
use crate::metrics::Activity;
use crate::scenario::Action;
use crate::study::remedy;
use crate::text::{clock, count, counted, percent};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (scenario, spell, (jam, jam_at)) = (case.scenario, case.spell, case.spell.jam);
    let is_outage = |event| {
        scenario
            .event(event)
            .is_some_and(|it| matches!(it.action, Action::Outage(_)))
    };
    let loads = case.strain.as_ref().and_then(|it| {
        it.culprit(|it| it.reason == Reason::Unreachable || it.event.is_some_and(is_outage))
    });
    let (failed, failed_lookups) = (
        case.failures(&[Failure::LookupFailed]),
        &case.activity.failed_lookups,
    );
    if jam.lookups == 0 && loads.is_none() && failed == 0.0 {
        return None;
    }
    let outages = failed_lookups
        .0
        .iter()
        .max_by_key(|(_, count)| count)
        .and_then(|&(event, _)| event);
    let outage = jam
        .event
        .or(outages)
        .or(loads.and_then(|(cause, _)| cause.event));
    let group = loads.map_or_else(
        || case.group_with_most(|it: &Activity| it.failures.sum(|_| true)),
        |(_, group)| group,
    );
    let event = outage.or_else(|| {
        Some(
            case.setter(
                group,
                &["cache.throughput", "cache.latency"],
                spell.stretch.from,
            )?
            .id,
        )
    });
    let groups = Vec::from_iter(0..spell.activity.len());
    let surge = pressure::heaviest(
        scenario,
        &groups,
        spell.stretch.from,
        jam_at,
        &pressure::ON_SHARDS,
    );
    let surge = surge
        .map(|(set, _)| set)
        .filter(|_| event.is_none() && jam.lookups > 0);
    let (event, busy_group) = (
        event.or(surge.map(|it| it.id)),
        surge.and_then(|it| it.group),
    );
    let is_alone = scenario.storage(Level::Cache)?.shards > 1 && 2 * jam.lookups > spell.jammed;
    let (name, what) = match outage {
        Some(_) if jam.event.is_some() => (
            ("dead_shard", "a shard that hangs"),
            "A shard stopped answering",
        ),
        Some(_) => (("dead_shard", "a shard that is down"), "A shard was lost"),
        None if jam.lookups == 0 => (
            ("slow_lookups", "lookups that time out"),
            "Lookups outlasted `cache.timeout`",
        ),
        None if is_alone => (
            ("hot_shard", "a hot shard"),
            "One shard got more lookups than it can serve",
        ),
        None => (
            ("hot_shard", "a cache at its limit"),
            "The cache got more lookups than it can serve",
        ),
    };
    let share = case.share(None, |it| {
        it.reason == Reason::Unreachable || it.event.is_some() && it.event == outage
    });
    let facts = [
        (jam.lookups > 0).then(|| {
            format!(
                "{} waited in one line at {}",
                counted(jam.lookups.into(), "lookup"),
                clock(jam_at)
            )
        }),
        Some(failed_lookups.sum(|_| true))
            .filter(|&it| it > 0.0)
            .map(|it| format!("{} failed", counted(it, "lookup"))),
        loads.map(|_| {
            format!(
                "the keys{} that it could not give were {} of {} loads",
                case.of_group(group),
                percent(share),
                count(spell.loads())
            )
        }),
    ];
    let peak = loads
        .and(case.strain.as_ref())
        .map_or_else(String::new, |it| format!(" {}", it.peak()));
    let facts = facts
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", and ");
    let evidence = format!(
        "{what}{}: {}, {facts}.{peak}{}",
        case.during(event),
        case.when(),
        case.toll()
    );

    let cached = (0..scenario.groups().len()).filter(|&it| {
        scenario.groups()[it].layer(Level::Cache).is_some()
            && busy_group.is_none_or(|busy| busy == it)
    });
    let local = remedy::local_layer(scenario, &Vec::from_iter(cached));
    let first = match name.0 {
        "hot_shard" => vec![
            local,
            remedy::more_shards(scenario),
            remedy::cache_timeout(scenario),
        ],
        "slow_lookups" => vec![remedy::longer_cache_timeout(scenario), local],
        _ if jam.lookups > 0 => vec![remedy::cache_timeout(scenario), local],
        _ => vec![local],
    };
    let endurance = loads
        .and(case.strain.as_ref())
        .map_or_else(Vec::new, Strain::endurance);
    let on_error =
        vec![remedy::on_error(scenario, failed == 0.0).filter(|_| failed > 0.0 || loads.is_some())];
    let remedies = if failed > 0.0 {
        [on_error, first, endurance]
    } else {
        [first, endurance, on_error]
    };
    let spells = Vec::from_iter(case.explained(loads.map(|_| share)));
    let finding = case.blame(name, busy_group.or(loads.map(|_| group)), event, evidence);
    Some(Finding { spells, ..finding }.cured_by(remedies.concat()))
}
