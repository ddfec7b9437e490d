//! What `advise --drill` hands over.

use serde::Serialize;

use super::advice::effect_name;
use super::drill::{CardJson, cases, sheet};
use super::outline::drill::{premises, table};
use super::outline::drill_advice::{conclusion, headline, remedies};
use super::{Block, FileSet, Report, Warnings, html, junit};
use crate::scenario::Override;
use crate::study::{CommandLine, DrillAdvice};

impl Report for DrillAdvice {
    fn files(&self) -> FileSet {
        let remedies = self.remedies.iter().map(|it| &it.card);
        let mut files = FileSet::default();
        files.add(
            "drill.csv",
            sheet(std::iter::once(&self.base).chain(remedies)),
        );
        files.add("report.html", html::drill_advice(self));
        files
    }

    fn page(&self) -> Vec<Block> {
        let mut page = vec![
            Block::Heading(self.base.premises.scenario.title.clone()),
            Block::Table(table(&self.base)),
            Block::List(premises(std::slice::from_ref(&self.base))),
        ];
        page.extend(remedies(self));
        page.push(Block::Paragraph(headline(self)));
        page.extend(conclusion(self));
        page
    }

    fn json(&self) -> impl Serialize {
        let remedies = self.remedies.iter().map(|it| RemedyJson {
            card: (&it.card).into(),
            effect: effect_name(it.effect),
            over_budget: it.breaks_budget,
            spoils: &it.spoils,
            set: it.settings.iter().map(Override::to_string).collect(),
            toml: it.toml.join("\n") + "\n",
            replay: &it.replay,
        });
        AdviceJson {
            title: &self.base.premises.scenario.title,
            command: &self.command,
            best: self.best().map(|it| &it.card.label),
            base: (&self.base).into(),
            remedies: remedies.collect(),
        }
    }

    fn tests(&self) -> Vec<junit::Suite> {
        vec![junit::Suite {
            name: self.base.premises.scenario.title.clone(),
            cases: cases(self.answer()).collect(),
        }]
    }

    fn passed(&self) -> bool {
        self.answer().passed()
    }

    fn warnings(&self) -> Warnings<'_> {
        let cards = std::iter::once(&self.base).chain(self.best().map(|it| &it.card));
        cards.map(|it| (&*it.label, it.warnings.clone())).collect()
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "drill_advice")]
struct AdviceJson<'a> {
    title: &'a str,
    command: &'a CommandLine,
    best: Option<&'a String>,
    base: CardJson<'a>,
    remedies: Vec<RemedyJson<'a>>,
}

#[derive(Serialize)]
struct RemedyJson<'a> {
    #[serde(flatten)]
    card: CardJson<'a>,
    effect: &'a str,
    over_budget: bool,
    spoils: &'a [&'a str],
    set: Vec<String>,
    toml: String,
    replay: &'a CommandLine,
}
