//! What happened to each variant, and what the result rests on, in words.

use indexmap::IndexMap;

use super::format::{clock, count, counted, duration, percent};
use crate::metrics::{Metric, Pace, Run, Status};
use crate::scenario::Scenario;
use crate::study::{Comparison, Variant, assumption};

/// What the pool went through in the variant's worst run, to follow its label: "the pool was full
/// for 1.9 s from 5m00s, with up to 1,046 loads waiting (run 3, the worst of 5)".
pub(crate) fn verdict(variant: &Variant) -> String {
    let (number, run) = variant.worst_run();
    let clauses = [
        caveat(run),
        Some(pool(&variant.scenario, run)),
        failures(run),
    ];
    let story = clauses.into_iter().flatten().collect::<Vec<_>>().join("; ");
    match variant.runs.len() {
        1 => story,
        runs => format!("{story} (run {number}, the worst of {runs})"),
    }
}

fn caveat(run: &Run) -> Option<String> {
    let ended = clock(run.ended);
    match run.status {
        Status::Ok => None,
        Status::Short => (run.unplayed.as_ref())
            .map(|it| format!("short, since the run ended at {ended}, {}", it.cause)),
        Status::Overloaded => Some(format!(
            "overloaded, and stopped at {ended} by the backlog limit"
        )),
    }
}

fn pool(scenario: &Scenario, run: &Run) -> String {
    let figure = |metric| run.figure(metric);
    let Some(stretch) = run.evidence.worst_saturation else {
        let pools = scenario
            .phases()
            .map(|(_, phase)| phase.db.connections(&scenario.app));
        let size = pools.max().unwrap_or(0) as f64;
        return format!(
            "no load waited, with at most {} of {} in use",
            count(figure(Metric::PeakConnections)),
            counted(size, "connection"),
        );
    };
    let from = clock(stretch.from);
    let when = if stretch.to >= run.ended {
        format!("from {from} to the end")
    } else {
        format!("for {} from {from}", duration(stretch.to - stretch.from))
    };
    let waiting = counted(figure(Metric::PeakQueue), "load");
    let again = match run.evidence.saturations.saturating_sub(1) {
        0 => String::new(),
        others => format!(", and at {}", counted(others as f64, "other time")),
    };
    format!("the pool was full {when}, with up to {waiting} waiting{again}")
}

fn failures(run: &Run) -> Option<String> {
    let failed = run.metric(Metric::Failed).filter(|&failed| failed > 0.0)?;
    let share = percent(run.metric(Metric::ErrorRatio)?);
    Some(format!("{} failed ({share})", counted(failed, "request")))
}

/// Sentences on how the cache starts and on the pace of each group.
pub(crate) fn premises(comparison: &Comparison) -> Vec<String> {
    let variants = || comparison.variants.iter();
    let starts = variants().map(|it| (it.label.as_str(), assumes(&assumption(&it.scenario))));
    let paces = variants().map(|it| (it.label.as_str(), pace(it)));
    [by_variant(starts), by_variant(paces)].concat()
}

pub(super) fn assumes(assumption: &str) -> String {
    format!("Assumes {assumption}.")
}

/// Says each sentence once, and names its variants unless it holds for all.
pub(super) fn by_variant<'a>(sentences: impl Iterator<Item = (&'a str, String)>) -> Vec<String> {
    let mut labels_of = IndexMap::<String, Vec<&str>>::new();
    for (label, sentence) in sentences {
        labels_of.entry(sentence).or_default().push(label);
    }
    if labels_of.len() == 1 {
        return labels_of.into_keys().collect();
    }
    let labelled = labels_of.iter();
    labelled
        .map(|(sentence, labels)| format!("{}: {sentence}", labels.join(", ")))
        .collect()
}

fn pace(variant: &Variant) -> String {
    let groups = variant
        .scenario
        .groups()
        .iter()
        .zip(&variant.runs[0].groups);
    let clauses = groups.map(|(group, run)| {
        let pace = match run.pace {
            Pace::FastForward => "fast-forward".to_owned(),
            Pace::EveryRequest(reason) => format!("every request in turn, because {reason}"),
        };
        match &group.name {
            Some(name) => format!("{name}, {pace}"),
            None => pace,
        }
    });
    format!("Pace: {}.", clauses.collect::<Vec<_>>().join("; "))
}
