//! What `drill` says.

use itertools::Itertools;

use crate::metrics::{Metric, Run};
use crate::report::drill::{FIGURES, SKIPPED};
use crate::report::format::{self, EMPTY, count, counted, duration, number};
use crate::report::sentence::by_variant;
use crate::report::{Block, PageTable, checks, findings, sentence};
use crate::scenario::{BASE, Demand, Drill};
use crate::study::{Card, Drilled, Reach, Verdict};
use crate::time::{Instant, Span};

pub(in crate::report) fn table(card: &Card) -> PageTable {
    let corner = if card.label == BASE {
        "drill"
    } else {
        &card.label
    };
    let mut header = vec![
        corner,
        "verdict",
        "failed",
        "worst errors",
        "worst p99",
        "recovery",
    ];
    if has_headroom(card) {
        header.extend(["holds up to", "recovers up to"]);
    }
    header.push("limit");
    let rows = card.rows.iter().map(|row| {
        let mut cells = vec![row.drill.to_owned()];
        match &row.result {
            Ok(played) => cells.extend(cells_of(played)),
            Err(_) => cells.push(SKIPPED.to_owned()),
        }
        cells.resize(header.len(), EMPTY.to_owned());
        cells
    });
    PageTable {
        rows: rows.collect(),
        header: header.into_iter().map(String::from).collect(),
        label_columns: 1,
    }
}

pub(in crate::report) fn has_headroom(card: &Card) -> bool {
    card.played().any(|(_, it)| it.headroom.is_some())
}

fn cells_of(played: &Drilled) -> Vec<String> {
    let figures = FIGURES.map(|metric| match (metric, played.worst(metric)) {
        (_, None) => EMPTY.to_owned(),
        (Metric::WorstLatencyP99Ms, Some(it)) => duration(Span::from_seconds(it / 1e3)),
        (Metric::RecoveryS, Some(it)) => duration(Span::from_seconds(it)),
        (_, Some(it)) => format::metric(metric, it),
    });
    let reaches = played
        .headroom
        .iter()
        .flat_map(|it| [&it.holds, &it.recovers]);
    let mut cells = vec![played.verdict.name().to_owned()];
    cells.extend(figures.into_iter().chain(reaches.map(times)));
    cells.extend(played.limit().map(String::from));
    cells
}

/// `2.4×`, or `≥100×` if no traffic was found to be too much.
pub(in crate::report) fn times(reach: &Reach) -> String {
    let sign = if reach.is_open() { "≥" } else { "" };
    format!("{sign}{}×", number(reach.multiple()))
}

/// Sentences on what the verdicts rest on, each said once.
pub(in crate::report) fn premises(cards: &[Card]) -> Vec<String> {
    let topics: [fn(&Card) -> Option<String>; 6] =
        [traffic, events, holding, growth, no_room, skipped];
    let sentences = topics.into_iter().flat_map(|topic| {
        let said = cards
            .iter()
            .map(|it| (&*it.label, topic(it).unwrap_or_default()));
        by_variant(said)
    });
    sentences.collect()
}

fn traffic(card: &Card) -> Option<String> {
    let groups = card.premises.scenario.groups();
    let (mut rate, mut clients) = (0.0, 0.0);
    for group in groups {
        match group.traffic.demand {
            Demand::Clients { count, .. } => clients += f64::from(count),
            _ => rate += group.traffic.rate_at(Instant::START),
        }
    }
    let amounts = [
        (rate > 0.0 || clients == 0.0).then(|| format!("{} requests/s", number(rate))),
        (clients > 0.0).then(|| counted(clients, "client")),
    ];
    let peak = if groups.len() > 1 {
        "every group at its peak"
    } else {
        "the peak"
    };
    Some(format!(
        "Today's traffic is {peak}, {}, with expiries spread out as after a long calm run. Each figure is the worst of a drill's runs.",
        listed(amounts.into_iter().flatten())
    ))
}

fn events(card: &Card) -> Option<String> {
    let events = &card.premises.events_left_out;
    (!events.is_empty()).then(|| format!("The file's own events are left out: {}.", quoted(events)))
}

fn holding(card: &Card) -> Option<String> {
    let premises = &card.premises;
    let checks = quoted(&premises.scenario.checks);
    let rule = match premises.has_own_checks {
        true => format!("A drill holds if every run passes {checks}."),
        false => format!(
            "With no check of the file's to go by, a drill holds if every run passes {checks}."
        ),
    };
    Some(match &premises.checks_left_out[..] {
        [] => rule,
        totals => format!(
            "{rule} Bounds on totals, which depend on a run's length, are left out: {}.",
            quoted(totals)
        ),
    })
}

fn growth(card: &Card) -> Option<String> {
    let scenario = &card.premises.scenario;
    let keys: f64 = scenario
        .groups()
        .iter()
        .map(|it| f64::from(it.traffic.keys))
        .sum();
    let is_cached = scenario.groups().iter().any(|it| it.last_level().is_some());
    (is_cached && has_headroom(card)).then(|| match scenario.keys_grow {
        true => "Headroom is in multiples of today's traffic, and assumes that the keys grow with it.".to_owned(),
        false => format!(
            "Headroom is in multiples of today's traffic, and assumes that the keys stay at {}, which makes more traffic look almost free. If they would grow with it, add `--keys-grow`.",
            count(keys)
        ),
    })
}

fn no_room(card: &Card) -> Option<String> {
    let mut headrooms = card.played().filter_map(|(_, it)| it.headroom.as_ref());
    headrooms.any(|it| it.holds.multiple() == 0.0).then(|| {
        "0× means that a drill holds neither today nor with less traffic. More was not tried, though its higher hit ratio can help.".to_owned()
    })
}

fn skipped(card: &Card) -> Option<String> {
    let reasons = card
        .rows
        .iter()
        .filter_map(|row| Some((*row.result.as_ref().err()?, row.drill)));
    let reasons = Vec::from_iter(reasons);
    let mut sentences = reasons.iter().map(|it| it.0).unique().map(|reason| {
        let drills = reasons.iter().filter(|it| it.0 == reason).map(|it| it.1);
        let verb = if drills.clone().count() == 1 {
            "is"
        } else {
            "are"
        };
        format!("{} {verb} skipped, since {reason}.", quoted(drills))
    });
    Some(sentences.join(" "))
}

fn quoted(names: impl IntoIterator<Item: std::fmt::Display>) -> String {
    listed(names.into_iter().map(|it| format!("`{it}`")))
}

/// "a, b and c"
pub(in crate::report) fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|it| it.to_string()));
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// "recovers when the shared cache is emptied: failed <= 0 failed in 3 of 3 runs…"
pub(in crate::report) fn account(played: &Drilled) -> String {
    let Drilled { variant, fault, .. } = played;
    let broken = variant.outcome.checks.iter().find(|it| !it.passed());
    let why = match (played.verdict, broken) {
        (Verdict::Recovers, Some(check)) => checks::describe(check, variant.runs.len()),
        _ => sentence::verdict(variant),
    };
    let verb = match played.verdict {
        Verdict::Recovers => "does not hold, but recovers,",
        verdict => verdict.name(),
    };
    format!("{verb} when {fault}: {why}")
}

/// For a drill that does not hold: what happened, how to see it again, and at `most` so many findings.
pub(in crate::report) fn story(played: &Drilled, most: usize) -> Vec<Block> {
    let (variant, replay) = (&played.variant, played.variant.replay.clone());
    let text = format!("{} {}.", variant.label, account(played));
    let opening = match played.verdict {
        Verdict::Holds => return Vec::new(),
        Verdict::Recovers => Block::Replay { text, replay },
        Verdict::Collapses => Block::Failure {
            text,
            replay: Some(replay),
        },
    };
    let mut findings = findings::blocks(std::slice::from_ref(variant));
    if findings.is_empty() && !variant.runs.iter().any(Run::shows_trouble) {
        findings.push(Block::Finding {
            headline: format!("Finding for {}: no spell of trouble.", variant.label),
            text: format!(
                "Nothing failed or was held up in a queue, and the check fails all the same: {}.",
                sentence::verdict(variant)
            ),
            settings: Vec::new(),
        });
    }
    std::iter::once(opening)
        .chain(findings.into_iter().take(most))
        .collect()
}

/// "collapses in flush, recovers from surge, and holds in 7 drills; with no fault it holds up to 12×…"
pub(in crate::report) fn summary(card: &Card) -> String {
    let clause = |words: &str, verdict| {
        let drills = card.drills_that(verdict);
        (!drills.is_empty()).then(|| format!("{words} {}", listed(drills)))
    };
    let clauses = [
        clause("collapses in", Verdict::Collapses),
        clause("recovers from", Verdict::Recovers),
        clause("holds in", Verdict::Holds),
    ];
    let as_is = card.played().find(|(name, _)| *name == Drill::AS_IS);
    let headroom = as_is.and_then(|(_, it)| it.headroom.as_ref());
    let headroom = headroom.filter(|it| it.holds.multiple() > 0.0).map(|it| {
        format!(
            "with no fault, it holds up to {} today's traffic",
            times(&it.holds)
        )
    });
    match clauses.into_iter().chain([headroom]).flatten().join("; ") {
        nothing if nothing.is_empty() => "no drill applies".to_owned(),
        summary => summary,
    }
}
