//! What `advise` says.

mod tables;
mod words;

pub(in crate::report) use words::{effect, headline};

use crate::report::{Block, checks, findings, sentence};
use crate::study::{Advice, Effect, assumption};

/// What happened to the scenario as given, and why.
pub(in crate::report) fn diagnosis(advice: &Advice) -> Vec<Block> {
    let base = advice.base();
    let origin = advice.variant.as_ref();
    let origin = origin.map(|name| format!("base is the file's variant `{name}`."));
    let runs = base.outcome.trials.len();
    let checks = base.outcome.checks.iter();
    let checks = checks.map(|check| format!("base: {}.", checks::describe(check, runs)));
    let longer = advice.ran_for.map(|duration| {
        format!("The given `duration` is too short to judge by, so this advice is for {duration}.")
    });
    let lines = (origin.into_iter().chain(longer))
        .chain([format!("base: {}.", sentence::verdict(base))])
        .chain(checks)
        .chain([sentence::assumes(&assumption(&base.scenario))]);
    let mut blocks = vec![Block::List(lines.collect())];
    blocks.extend(findings::blocks(std::slice::from_ref(base)));
    blocks
}

/// The ranking, the prices, and every remedy but the best.
pub(in crate::report) fn remedies(advice: &Advice) -> Vec<Block> {
    if advice.remedies.is_empty() {
        return Vec::new();
    }
    let pair = advice.idle_pair.iter();
    let pair = pair.map(|name| format!("The best pair, {name}, does no better than one remedy."));
    let mut blocks = vec![
        Block::Paragraph(tables::legend(advice)),
        Block::Table(tables::ranking(advice)),
        Block::Table(tables::prices(advice)),
        Block::List(
            advice
                .ranked()
                .flat_map(words::remarks)
                .chain(pair)
                .collect(),
        ),
    ];
    let best = advice.best().map(|(variant, _)| &variant.label);
    let others = advice.ranked().filter(|(it, _)| Some(&it.label) != best);
    let others = others.filter(|(_, remedy)| remedy.effect <= Effect::Helps);
    let others: Vec<_> = others.map(|(_, remedy)| remedy.toml.clone()).collect();
    if !others.is_empty() {
        blocks.push(Block::Paragraph("The other remedies that help:".to_owned()));
        blocks.push(Block::Toml(others.join(&String::new())));
    }
    blocks
}

/// What follows the headline: the best remedy's price and TOML, and the checks that still fail.
pub(in crate::report) fn conclusion(advice: &Advice) -> Vec<Block> {
    let mut blocks = Vec::new();
    if let Some((variant, remedy)) = advice.best() {
        blocks.push(Block::Paragraph(words::about_best(advice, variant, remedy)));
        blocks.push(Block::Toml(remedy.toml.clone()));
    }
    let answer = advice.answer();
    blocks.extend(checks::failures(
        &answer.label,
        &answer.outcome,
        &answer.replay,
    ));
    blocks
}
