//! What `advise --drill` says.

use super::advice::effect;
use super::drill::{listed, story, summary, table};
use crate::metrics::Metric;
use crate::report::format::{EMPTY, duration, number};
use crate::report::{Block, PageTable};
use crate::study::{Card, DrillAdvice, Effect, Verdict};
use crate::time::Span;

pub(in crate::report) fn headline(advice: &DrillAdvice) -> String {
    let base = &advice.base;
    match advice.best() {
        Some(best) if best.effect == Effect::Enough => {
            format!("With {}, every drill holds.", best.card.label)
        }
        Some(best) => format!(
            "The best found is {}, which {}.",
            best.card.label,
            summary(&best.card)
        ),
        None if base.played().next().is_none() => "No drill applies.".to_owned(),
        None if base.played().all(|(_, it)| it.verdict == Verdict::Holds) => {
            "Every drill holds, so no remedy is needed.".to_owned()
        }
        None => "None of the remedies tried improves the scorecard.".to_owned(),
    }
}

pub(in crate::report) fn remedies(advice: &DrillAdvice) -> Vec<Block> {
    if advice.remedies.is_empty() {
        return Vec::new();
    }
    let rows = advice.remedies.iter().map(|it| {
        let mark = if it.breaks_budget {
            ", over budget"
        } else {
            ""
        };
        row(&it.card, format!("{}{mark}", effect(it.effect)))
    });
    let header = [
        "remedy",
        "effect",
        "collapses",
        "recovers",
        "holds",
        "failed",
        "oldest value",
    ];
    let spoilers = advice.remedies.iter().filter(|it| !it.spoils.is_empty());
    let remarks =
        spoilers.map(|it| format!("{} makes {} worse.", it.card.label, listed(&it.spoils)));
    let legend = "Remedies, ranked by collapses, then by the drills that hold, then by harm to users. A gain that chance could explain is no relief. Failed \
                  requests are summed over the drills, and the oldest value that any served is the price:";
    vec![
        Block::Paragraph(legend.to_owned()),
        Block::Table(PageTable {
            header: header.map(String::from).to_vec(),
            rows: std::iter::once(row(&advice.base, EMPTY.to_owned()))
                .chain(rows)
                .collect(),
            label_columns: 1,
        }),
        Block::List(remarks.collect()),
    ]
}

fn row(card: &Card, effect: String) -> Vec<String> {
    let verdicts = [Verdict::Collapses, Verdict::Recovers, Verdict::Holds];
    let counts = verdicts.map(|it| card.drills_that(it).len().to_string());
    let failed = card
        .played()
        .map(|(_, it)| it.variant.worst_run().1.figure(Metric::Failed));
    let oldest = card
        .most(Metric::AgeMaxS)
        .map(|it| duration(Span::from_seconds(it)));
    let figures = [number(failed.sum()), oldest.unwrap_or(EMPTY.to_owned())];
    [card.label.clone(), effect]
        .into_iter()
        .chain(counts)
        .chain(figures)
        .collect()
}

/// What follows the headline: the best remedy's TOML and scorecard, and the drills that still collapse.
pub(in crate::report) fn conclusion(advice: &DrillAdvice) -> Vec<Block> {
    let mut blocks = advice.best().map_or_else(Vec::new, |best| {
        vec![
            Block::Toml(best.toml.clone()),
            Block::Table(table(&best.card)),
            Block::Replay {
                text: "This gives its findings and its headroom:".to_owned(),
                replay: best.replay.clone(),
            },
        ]
    });
    let collapsed = advice
        .answer()
        .played()
        .filter(|(_, it)| it.verdict == Verdict::Collapses);
    blocks.extend(collapsed.flat_map(|(_, it)| story(it, 0)));
    blocks
}
