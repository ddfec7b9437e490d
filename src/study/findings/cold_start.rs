//! An empty cache after a deploy, or at the start.

use super::case::Trigger;
use super::{Case, Finding};
use crate::scenario::{Action, Override, Start, picked};
use crate::study::layers::last_layers;
use crate::study::remedy::round;
use crate::text::{clock, counted, printable};

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let strain = case.surge().filter(|strain| strain.has_many_keys())?;
    let scenario = case.scenario;
    let (cause, cure, settings) = match case.trigger? {
        Trigger::EmptyStart => {
            let cold = last_layers(scenario).filter(|it| matches!(it.layer.start, Start::Cold));
            (
                "The cache was empty at 0.".to_owned(),
                "Warm the cache before it takes traffic, with its expiries spread out.",
                scenario.amended(cold.map(|it| it.set("start", "steady"))),
            )
        }
        Trigger::Event(event, at) => {
            let Action::Restart { share, .. } = event.action else {
                return None;
            };
            let instances = f64::from(picked(share, scenario.initial.fleet.instances));
            let cause = format!(
                "From {}, the event `{}` emptied the local layer of {}.",
                clock(at),
                printable(&event.name),
                counted(instances, "instance"),
            );
            // Each instance gets the time to load every key, or less if the backlog was brief.
            let backlog = (strain.demand * strain.query_time() / strain.limit).max(1.0);
            let refill = (4.0 * backlog).min(strain.time_for(strain.work(event.group)));
            let pause = refill.max(2.0 * event.over.seconds() / instances);
            let over = round::span_up(instances * pause);
            let is_one_too_many =
                strain.room_is_short_for(1.0 / f64::from(scenario.initial.fleet.instances));
            match Override::of_event(&event.name, "over", over) {
                Some(slower) if instances > 1.0 && !is_one_too_many => {
                    (cause, "Restart the instances more slowly.", vec![slower])
                }
                _ => (
                    cause,
                    "One cold instance is too much for the pool: warm each before it takes \
                     traffic, or make room.",
                    strain.room_for_peak(),
                ),
            }
        }
        _ => return None,
    };
    Some(Finding {
        kind: "cold_start",
        title: match case.trigger? {
            Trigger::EmptyStart => "a cold start",
            _ => "a cold start after a deploy",
        },
        run: case.number,
        evidence: format!("{cause} {}", strain.peak()),
        advice: format!("Nothing had expired, so jitter does not help. {cure}"),
        settings,
    })
}
