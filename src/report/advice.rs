//! What `advise` hands over.

use serde::Serialize;

use super::comparison::{VariantJson, data_files};
use super::outline::advice::{conclusion, diagnosis, headline, remedies};
use super::{Block, FileSet, Report, Warnings, checks, html, junit};
use crate::scenario::Override;
use crate::study::{Advice, CommandLine, Effect, Need};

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
            dropped: remedy.is_dropped,
            set: remedy.settings.iter().map(Override::to_string).collect(),
            toml: remedy.toml.join("\n") + "\n",
        });
        AdviceJson {
            title: &self.comparison.title,
            command: &self.comparison.command,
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

    fn warnings(&self) -> Warnings<'_> {
        self.comparison.warnings()
    }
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
    dropped: bool,
    set: Vec<String>,
    toml: String,
}
