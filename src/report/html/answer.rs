//! The box at the top of a report, which is all that most readers will read.

use maud::{Markup, html};

use super::blocks::blocks;
use super::prose::prose;
use crate::report::chart::Color;
use crate::report::format::printable;
use crate::report::{Block, Warnings, sentence};
use crate::study::Variant;

/// Whether the headline is good news.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Bad,
    Neutral,
}

pub(super) fn answer(tone: Tone, headline: &str, verdicts: Markup) -> Markup {
    html! {
        section #answer {
            h2 .good[tone == Tone::Good] .bad[tone == Tone::Bad] { (prose(headline)) }
            (verdicts)
        }
    }
}

/// One variant's line, in the colour that it has in the charts.
pub(super) fn verdict(label: &str, color: Color, text: &str) -> Markup {
    html! {
        p.verdict {
            span.swatch style={ "background:" (color.to_string()) } {}
            strong { (printable(label)) } ": " (prose(text)) "."
        }
    }
}

/// What follows the box: the warnings, and then the `rest`.
pub(super) fn remarks(warnings: &Warnings, rest: &[Block]) -> Markup {
    html! { section #remarks { (blocks(&[warnings.list()])) (blocks(rest)) } }
}

/// The warnings of `all`, without the reason for a short run where a verdict on the page gives it.
pub(super) fn warnings_beside<'a>(all: &'a [Variant], quoted: &[Variant]) -> Warnings<'a> {
    let told = quoted.iter().filter(|variant| {
        let unplayed = variant.worst_run().1.unplayed.as_ref();
        unplayed.is_some_and(|it| sentence::verdict(variant).contains(&it.cause))
    });
    let unplayed = told
        .flat_map(|variant| &variant.runs)
        .filter_map(|run| run.unplayed.as_ref());
    let reasons = Vec::from_iter(unplayed.map(|it| format!(" {},", it.cause)));
    let shortened = |warning: String| match reasons.iter().find(|it| warning.contains(*it)) {
        Some(reason) => warning.replacen(reason, "", 1),
        None => warning,
    };
    let warnings = |variant: &Variant| variant.warnings().into_iter().map(shortened).collect();
    all.iter().map(|it| (&*it.label, warnings(it))).collect()
}
