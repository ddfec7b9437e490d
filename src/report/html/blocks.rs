//! The outline that the terminal shows, set in HTML.

use indexmap::IndexSet;
use itertools::Itertools;
use maud::{Markup, html};

use super::prose::prose;
use super::table::table;
use crate::metrics::Metric;
use crate::report::Block;
use crate::report::format::{counted, printable};
use crate::study::CommandLine;

/// Failures in a row beyond these are folded away, so that the answer stays short.
const OPEN_FAILURES: usize = 3;

pub(super) fn blocks(blocks: &[Block]) -> Markup {
    let is_failure = |block: &Block| matches!(block, Block::Failure { .. });
    html! {
        @for alike in blocks.chunk_by(|a, b| is_failure(a) && is_failure(b)) {
            @let (open, folded) = alike.split_at(alike.len().min(OPEN_FAILURES));
            (each(open))
            @if !folded.is_empty() {
                details {
                    summary { (counted(folded.len() as f64, "more failure")) }
                    (each(folded))
                }
            }
        }
    }
}

fn each(blocks: &[Block]) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Heading(text) => h3 { (printable(text)) },
                Block::Paragraph(text) => p { (prose(text)) },
                Block::List(items) if items.is_empty() => {},
                Block::List(items) => ul { @for item in items { li { (prose(item)) } } },
                Block::Table(rows) => (table(rows)),
                Block::Finding { headline, text, settings } => {
                    p { strong { (prose(headline)) } " " (prose(text)) }
                    (toml(settings))
                }
                Block::Toml(lines) => (toml(lines)),
                Block::Replay { text, replay } => { p { (prose(text)) } (command(replay)) }
                Block::Failure { text, replay } => {
                    p { strong.bad { "FAIL" } " " (prose(text)) }
                    @if let Some(replay) = replay { (command(replay)) }
                }
            }
        }
    }
}

/// Lines to copy. `copy.js` puts its button into the wrapper.
fn listing(lines: impl IntoIterator<Item: AsRef<str>>) -> Markup {
    let lines = lines
        .into_iter()
        .map(|line| printable(line.as_ref()))
        .join("\n");
    html! { @if !lines.is_empty() { div.listing { pre { code { (lines) } } } } }
}

/// The last line ends too, so that pasting it joins no line of the file.
pub(super) fn toml(lines: &[impl AsRef<str>]) -> Markup {
    listing(lines.iter().map(AsRef::as_ref).chain([""]))
}

pub(super) fn command(command: &CommandLine) -> Markup {
    listing([command.to_string()])
}

/// The meaning of each metric among `names`, which may start with a group.
pub(super) fn glossary<'a>(names: impl Iterator<Item = &'a str>) -> Markup {
    let metrics = names.filter_map(|name| Metric::named(name.rsplit('.').next()?));
    html! {
        details.muted {
            summary { "What the metrics mean" }
            dl {
                @for metric in metrics.collect::<IndexSet<_>>() {
                    dt { code { (metric.name()) } }
                    dd { (prose(metric.meaning())) }
                }
            }
        }
    }
}
