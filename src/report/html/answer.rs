//! The box at the top of a report, which is all that most readers will read.

use maud::{Markup, html};

use super::blocks::blocks;
use crate::report::Report;
use crate::report::format::printable;

/// Whether the headline is good news.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Bad,
    Neutral,
}

pub(super) fn answer(report: &impl Report, tone: Tone, headline: &str, details: Markup) -> Markup {
    html! {
        section #answer {
            h2 .good[tone == Tone::Good] .bad[tone == Tone::Bad] { (printable(headline)) }
            (blocks(&[report.warnings().list()]))
            (details)
        }
    }
}
