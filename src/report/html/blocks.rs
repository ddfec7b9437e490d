//! The outline that the terminal shows, set in HTML.

use indexmap::IndexSet;
use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use crate::metrics::Metric;
use crate::report::format::{counted, printable};
use crate::report::{Block, PageTable};
use crate::study::CommandLine;

/// In columns of text.
const LONG_NAME: usize = 22;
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
                Block::Paragraph(text) => p { (printable(text)) },
                Block::List(items) if items.is_empty() => {},
                Block::List(items) => ul { @for item in items { li { (printable(item)) } } },
                Block::Table(rows) => (table(rows)),
                Block::Finding { headline, text, settings } => {
                    p { strong { (printable(headline)) } " " (printable(text)) }
                    (toml(settings))
                }
                Block::Toml(lines) => (toml(lines)),
                Block::Failure { text, replay } => {
                    p { strong.bad { "FAIL" } " " (printable(text)) }
                    @if let Some(replay) = replay { (command(replay)) }
                }
            }
        }
    }
}

fn toml(lines: &[String]) -> Markup {
    html! {
        @if !lines.is_empty() { pre { code { @for line in lines { (printable(line)) "\n" } } } }
    }
}

pub(super) fn command(command: &CommandLine) -> Markup {
    html! { pre { code { (printable(&command.to_string())) } } }
}

pub(super) fn table(table: &PageTable) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for name in &table.header { (column_head(&printable(name))) } } }
                tbody {
                    @for row in &table.rows {
                        @let (labels, figures) = row.split_at(table.label_columns);
                        tr {
                            @for label in labels { th scope="row" { (printable(label)) } }
                            @for text in figures { td { (figure(&printable(text))) } }
                        }
                    }
                }
            }
        }
    }
}

/// A name may break after `_`, `.` or `/`. A long one gets a wider column, and may break anywhere.
fn column_head(name: &str) -> Markup {
    html! {
        th.long[name.width() > LONG_NAME] scope="col" {
            @for part in name.split_inclusive(['_', '.', '/']) { (part) wbr; }
        }
    }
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
                    dd { (metric.meaning().replace('`', "")) }
                }
            }
        }
    }
}

/// A range in brackets goes beneath its mean, which keeps columns narrow enough for a phone.
fn figure(text: &str) -> Markup {
    let (mean, range) = text.split_at(text.find(" (").unwrap_or(text.len()));
    html! { (mean) @if !range.is_empty() { small { (range) } } }
}
