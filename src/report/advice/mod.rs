//! What `advise` hands over.

mod tables;
mod words;

use serde::Serialize;

pub(super) use words::headline;

use super::comparison::{VariantJson, data_files};
use super::{Block, FileSet, Report, checks, findings, html, junit, sentence};
use crate::scenario::Override;
use crate::study::{Advice, CommandLine, Effect, Need, assumption};

impl Report for Advice {
    fn files(&self) -> FileSet {
        let mut files = data_files(&self.comparison);
        files.add("report.html", html::advice(self));
        files
    }

    fn page(&self) -> Vec<Block> {
        let mut page = vec![Block::Heading(self.comparison.title.clone())];
        page.extend(diagnosis(self));
        page.extend(remedies(self));
        page.push(Block::Paragraph(headline(self)));
        page.extend(conclusion(self));
        page
    }

    fn json(&self) -> impl Serialize {
        let remedies = self.ranked().map(|(variant, remedy)| RemedyJson {
            variant: &variant.label,
            effect: effect_name(remedy.effect),
            over_budget: remedy.excess.is_some(),
            set: remedy.settings.iter().map(Override::to_string).collect(),
            toml: remedy.toml.join("\n") + "\n",
        });
        AdviceJson {
            title: &self.comparison.title,
            command: &self.comparison.command,
            passed: self.passed(),
            verdict: match (self.need, self.best()) {
                (Need::Nothing, _) => "nothing_needed",
                (Need::LongerRun, _) => "short",
                (_, None) => "nothing_helps",
                (_, Some((_, remedy))) => effect_name(remedy.effect),
            },
            best: self.best().map(|(variant, _)| &variant.label),
            remedies: remedies.collect(),
            variants: self.comparison.variants.iter().map(Into::into).collect(),
        }
    }

    fn tests(&self) -> Vec<junit::Suite> {
        let answer = self.answer();
        vec![junit::Suite {
            name: self.comparison.title.clone(),
            cases: checks::cases(&answer.label, &answer.outcome, &answer.replay),
        }]
    }

    fn passed(&self) -> bool {
        self.answer().outcome.passed()
    }
}

/// What happened to the scenario as given, and why.
pub(super) fn diagnosis(advice: &Advice) -> Vec<Block> {
    let base = advice.base();
    let origin = advice.variant.as_ref();
    let origin = origin.map(|name| format!("base is the file's variant `{name}`."));
    let runs = base.outcome.trials.len();
    let checks = base.outcome.checks.iter();
    let checks = checks.map(|check| format!("base: {}.", checks::describe(check, runs)));
    let lines = (origin.into_iter())
        .chain([format!("base: {}.", sentence::verdict(base))])
        .chain(checks)
        .chain([sentence::assumes(&assumption(&base.scenario))]);
    let mut blocks = vec![Block::List(lines.collect())];
    blocks.extend(findings::blocks(std::slice::from_ref(base)));
    blocks
}

/// The ranking, the prices, and every remedy but the best.
pub(super) fn remedies(advice: &Advice) -> Vec<Block> {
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
pub(super) fn conclusion(advice: &Advice) -> Vec<Block> {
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

/// For programs, so it stays when the tables are reworded.
fn effect_name(effect: Effect) -> &'static str {
    match effect {
        Effect::Enough => "enough",
        Effect::Helps => "helps",
        Effect::NoRelief => "no_relief",
        Effect::Worse => "worse",
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "advice")]
struct AdviceJson<'a> {
    title: &'a str,
    command: &'a CommandLine,
    passed: bool,
    verdict: &'static str,
    best: Option<&'a String>,
    remedies: Vec<RemedyJson<'a>>,
    variants: Vec<VariantJson<'a>>,
}

#[derive(Serialize)]
struct RemedyJson<'a> {
    variant: &'a str,
    effect: &'static str,
    over_budget: bool,
    set: Vec<String>,
    toml: String,
}
