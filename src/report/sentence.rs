//! What happened to each variant, and what the result rests on, in words.

use indexmap::IndexMap;

use super::format::{clock, count, counted, duration, percent};
use crate::fact::Failure;
use crate::metrics::{Metric, Pace, Run, Status, Waits};
use crate::scenario::Scenario;
use crate::study::{Comparison, Variant, assumption};
use crate::time::Span;

/// What users, and then the workers and the pool, went through in the variant's worst run, to follow its
/// label: "no request failed, and the p99 was 50 ms; the pool was full for 1.9 s from 5m00s, with up to
/// 1,046 loads waiting (run 3, the worst of 5)".
pub(crate) fn verdict(variant: &Variant) -> String {
    let (number, run) = variant.worst_run();
    let mut shortages = [workers(run), Some(pool(&variant.scenario, run))];
    if !run.runs_out_of_workers_first() {
        shortages.reverse();
    }
    let clauses = [caveat(run), users(&variant.scenario, run), shards(run)]
        .into_iter()
        .chain(shortages);
    let story = clauses.flatten().collect::<Vec<_>>().join("; ");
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

fn workers(run: &Run) -> Option<String> {
    let first = match run.runs_out_of_workers_first() {
        true if run.evidence.pool.worst.is_none() => ", with connections to spare,",
        true => " before the connections did,",
        false => "",
    };
    let refused = run.failures(Failure::BacklogFull);
    let how = match waits(run, run.evidence.workers, "request") {
        _ if !run.runs_out_of_workers() => return None,
        Some(waits) => waits,
        None if refused > 0.0 => format!("and turned {} away", counted(refused, "attempt")),
        None => return None,
    };
    Some(format!("the workers ran out{first} {how}"))
}

fn pool(scenario: &Scenario, run: &Run) -> String {
    if let Some(waits) = waits(run, run.evidence.pool, "load") {
        return format!("the pool was full {waits}");
    }
    let cores = run
        .worst_strain()
        .and_then(|it| Some((it, scenario.phase_at(it.peak_at).db.cores?)));
    if let Some((spell, cores)) = cores.filter(|(spell, cores)| spell.peak.connections > *cores) {
        let (queries, cores) = (
            count(spell.peak.connections.into()),
            counted(cores.into(), "core"),
        );
        return format!(
            "up to {queries} queries shared {cores}, at {}",
            clock(spell.peak_at)
        );
    }
    if let Some(limit) = scenario
        .initial
        .db
        .max_connections
        .filter(|_| run.failures(Failure::ServerFull) > 0.0)
    {
        return format!(
            "the pools, idle connections included, met the server's limit of {}",
            count(limit.into())
        );
    }
    let size = scenario.phases().map(|(_, it)| it.connections()).max();
    let in_use = format!(
        "with at most {} of {} in use",
        count(run.figure(Metric::PeakConnections)),
        counted(size.unwrap_or(0) as f64, "connection"),
    );
    match run.failures(Failure::NoConnection) > 0.0 {
        true => format!("the pool turned loads away, {in_use}"),
        false => format!("no load waited, {in_use}"),
    }
}

/// "for 1.9 s from 5m00s, with up to 1,046 loads waiting"
fn waits(run: &Run, waits: Waits, waiter: &str) -> Option<String> {
    let (stretch, most) = waits.worst?;
    let from = clock(stretch.from);
    let when = if stretch.to >= run.ended {
        format!("from {from} to the end")
    } else {
        format!("for {} from {from}", duration(stretch.length()))
    };
    let again = match waits.count.saturating_sub(1) {
        0 => String::new(),
        others => format!(", and at {}", counted(others as f64, "other time")),
    };
    Some(format!(
        "{when}, with up to {} waiting{again}",
        counted(most.into(), waiter)
    ))
}

fn shards(run: &Run) -> Option<String> {
    let jam =
        waits(run, run.evidence.shards, "lookup").map(|it| format!("a shard had a line {it}"));
    let failed = run
        .metric(Metric::CacheErrors)
        .filter(|&failed| failed > 0.0);
    jam.or(failed.map(|it| format!("{} failed", counted(it, "cache lookup"))))
}

/// `None` if there were none.
fn users(scenario: &Scenario, run: &Run) -> Option<String> {
    let latency = |metric| Some(Span::from_seconds(run.metric(metric)? / 1e3));
    let (usual, worst) = (
        latency(Metric::LatencyP99Ms)?,
        latency(Metric::WorstLatencyP99Ms)?,
    );
    let failures = match run.figure(Metric::Failed) {
        0.0 => "no request failed".to_owned(),
        failed => format!(
            "{} failed ({})",
            counted(failed, "request"),
            percent(run.figure(Metric::ErrorRatio))
        ),
    };
    let at_worst = match worst > usual.scaled(1.5) {
        true => format!(
            ", or {} in the worst {}",
            duration(worst),
            duration(scenario.window)
        ),
        false => String::new(),
    };
    let outdated = run.metric(Metric::OutdatedRatio).filter(|&it| it >= 0.01);
    let outdated = outdated.map_or_else(String::new, |it| {
        format!(", {} of the values were outdated", percent(it))
    });
    Some(format!(
        "{failures}{outdated}, and the p99 latency was {}{at_worst}",
        duration(usual)
    ))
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

pub(super) fn paces(scenario: &Scenario, paces: impl Iterator<Item = Pace>) -> String {
    let clauses = scenario.groups().iter().zip(paces).map(|(group, pace)| {
        let pace = match pace {
            Pace::EveryRequest(reason) => format!("every request in turn, because {reason}"),
            pace => match pace.approximation() {
                Some(what) => format!("fast-forward, with {what}"),
                None => "fast-forward".to_owned(),
            },
        };
        match &group.name {
            Some(name) => format!("{name}, {pace}"),
            None => pace,
        }
    });
    clauses.collect::<Vec<_>>().join("; ")
}

fn pace(variant: &Variant) -> String {
    let paces = paces(
        &variant.scenario,
        variant.runs[0].groups.iter().map(|it| it.pace),
    );
    let shares = variant
        .runs
        .iter()
        .map(|it| it.evidence.stepped.seconds() / it.ended.seconds());
    let stepped = match shares.sum::<f64>() / variant.runs.len() as f64 {
        ..0.1 => "",
        ..0.9 => ", but every request in turn while hits might have had to wait",
        _ => ", but every request in turn nearly throughout, since hits might have had to wait",
    };
    format!("Pace: {paces}{stepped}.")
}
