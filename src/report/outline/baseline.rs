//! What `run --baseline` says: the verdict, the settings that changed, and each metric before and after.

use super::comparison;
use crate::report::format::{self, EMPTY, counted, significant};
use crate::report::metric_table::{Figure, legend, worth_showing};
use crate::report::{Block, PageTable};
use crate::scenario::BASE;
use crate::study::{Change, RelativeOutcome, Review, Ruling, Variant};

/// A longer value, such as a rate curve, is cut.
const LONGEST_VALUE: usize = 120;

pub(in crate::report) fn headline(review: &Review) -> String {
    let relative = review.changes.iter().flat_map(|it| &it.checks);
    let relative = relative.filter(|it| !matches!(it.ruling, Ruling::Skipped(_)));
    let absolute = review.revised().iter().flat_map(|it| &it.outcome.checks);
    let passes =
        (relative.clone().map(RelativeOutcome::passed)).chain(absolute.map(|it| it.passed()));
    let (all, failed) = (passes.clone().count(), passes.filter(|it| !it).count());
    let verdict = match (failed, all) {
        (_, 0) => "Nothing is checked.".to_owned(),
        (0, _) => "The change passes every check.".to_owned(),
        _ => format!(
            "The change fails {failed} of {}.",
            counted(all as f64, "check")
        ),
    };
    match relative.count() {
        0 => format!(
            "{verdict} No check compares with the baseline, as `db_queries <= baseline + 20%` would."
        ),
        _ => verdict,
    }
}

/// For each variant, its settings and its metrics.
pub(in crate::report) fn changes(review: &Review) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (before, after, change) in review.each() {
        let name = match &*after.label {
            BASE => "The scenario".to_owned(),
            label => format!("The variant {label}"),
        };
        let changed = counted(change.settings.len() as f64, "changed setting");
        blocks.push(Block::Paragraph(match (before, change.settings.len()) {
            (None, _) => format!("{name} is not in the baseline."),
            (_, 0) => format!("{name} has the same settings as the baseline."),
            _ => format!("{name} has {changed}."),
        }));
        blocks.extend((!change.settings.is_empty()).then(|| Block::Table(settings(change))));
        blocks.push(Block::Table(metrics(before, after, change)));
    }
    blocks
}

fn settings(change: &Change) -> PageTable {
    let shown = |value: &Option<String>| match value {
        Some(long) if long.chars().count() > LONGEST_VALUE => {
            long.chars().take(LONGEST_VALUE).chain(['…']).collect()
        }
        _ => value.as_deref().unwrap_or(EMPTY).to_owned(),
    };
    let rows = (change.settings.iter())
        .map(|it| vec![it.setting.clone(), shown(&it.before), shown(&it.after)]);
    PageTable {
        header: ["setting", "before", "after"].map(String::from).to_vec(),
        rows: rows.collect(),
        label_columns: 1,
    }
}

fn metrics(before: Option<&Variant>, after: &Variant, change: &Change) -> PageTable {
    let both = before.into_iter().chain([after]);
    let outcomes = Vec::from_iter(both.clone().map(|it| &it.outcome));
    let has_workers = both.clone().any(|it| it.scenario.models_the_application());
    let mut figures = worth_showing(&outcomes, has_workers);
    figures.extend(change.checks.iter().map(|it| Figure {
        group: it.group.as_deref(),
        metric: it.check.check.metric,
    }));
    let rows = figures.into_iter().map(|figure| {
        let [old, new] = [before, Some(after)].map(|it| figure.mean(&it?.outcome));
        vec![
            figure.name(),
            before.map_or(EMPTY.to_owned(), |it| figure.cell(&it.outcome)),
            figure.cell(&after.outcome),
            growth(old, new).map_or(EMPTY.to_owned(), signed_percent),
        ]
    });
    let header = [&legend(&outcomes), "before", "after", "change"];
    PageTable {
        header: header.map(String::from).to_vec(),
        rows: rows.collect(),
        label_columns: 1,
    }
}

/// The change as a fraction of what was before. `None` for one from nothing.
pub(in crate::report) fn growth(before: Option<f64>, after: Option<f64>) -> Option<f64> {
    match (before?, after?) {
        (before, after) if before == after => Some(0.0),
        (0.0, _) => None,
        (before, after) => Some(after / before - 1.0),
    }
}

fn signed_percent(fraction: f64) -> String {
    let sign = if fraction > 0.0 { "+" } else { "" };
    format!(
        "{sign}{}%",
        format::grouped(significant(100.0 * fraction, 2))
    )
}

/// "db_queries <= baseline + 20% failed: the mean of 5 runs went from 1,000 to 2,330 (+133%)…"
pub(in crate::report) fn describe(outcome: &RelativeOutcome) -> String {
    let (check, runs) = (&outcome.check.check, outcome.runs);
    let means = outcome.means.map_or_else(String::new, |(before, after)| {
        let growth =
            growth(Some(before), Some(after)).map(|it| format!(" ({})", signed_percent(it)));
        let [bound, before, after] =
            [outcome.check.bound(before), before, after].map(|it| format::metric(check.metric, it));
        format!(
            "the mean of {runs} runs went from {before} to {after}{}, against a bound of {bound}",
            growth.unwrap_or_default()
        )
    });
    match &outcome.ruling {
        Ruling::Held => format!("{check} held: {means}"),
        Ruling::WithinChance => {
            format!("{check} is missed by no more than chance could explain: {means}")
        }
        Ruling::Exceeded => format!("{check} failed: {means}"),
        Ruling::Unproven(why) => format!("{check} failed: {why}, which proves nothing"),
        Ruling::Skipped(why) => format!("the check `{check}` is skipped, since {why}"),
    }
}

/// The findings and checks of the variants after the change.
pub(in crate::report) fn conclusions(review: &Review) -> Vec<Block> {
    let mut blocks = comparison::conclusions(review.revised());
    let (mut passes, mut failures) = (Vec::new(), Vec::new());
    for (_, after, change) in review.each() {
        for outcome in &change.checks {
            let text = format!("{}: {}.", after.label, describe(outcome));
            match outcome.ruling {
                Ruling::Skipped(_) => {}
                _ if outcome.passed() => passes.push(format!("PASS {text}")),
                _ => failures.push(Block::Failure {
                    text,
                    replay: Some(review.comparison.command.clone()),
                }),
            }
        }
    }
    blocks.push(Block::List(passes));
    blocks.extend(failures);
    blocks
}

/// What could let a change for the worse through.
pub(in crate::report) fn warnings(
    before: Option<&Variant>,
    after: &Variant,
    change: &Change,
) -> Vec<String> {
    let measured = |it: &Variant| it.scenario.duration - it.scenario.warmup;
    let lengths = before.map(|it| [it, after].map(measured));
    let length = lengths.filter(|[old, new]| old != new).map(|[old, new]| {
        format!("the baseline is measured over {old} and the change over {new}, so their totals cannot be compared")
    });
    let of_checks = change.checks.iter().filter_map(|it| match it.ruling {
        Ruling::Skipped(_) => Some(describe(it)),
        _ => None,
    });
    length.into_iter().chain(of_checks).collect()
}
