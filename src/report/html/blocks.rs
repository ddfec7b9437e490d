//! The outline that the terminal shows, set in HTML.

use maud::{Markup, html};

use crate::report::format::printable;
use crate::report::{Block, Table};
use crate::study::CommandLine;

pub(super) fn blocks<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> Markup {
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

pub(super) fn table(table: &Table) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for name in &table.header { th scope="col" { (printable(name)) } } } }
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

/// A range in brackets goes beneath its mean, which keeps columns narrow enough for a phone.
fn figure(text: &str) -> Markup {
    let (mean, range) = text.split_at(text.find(" (").unwrap_or(text.len()));
    html! { (mean) @if !range.is_empty() { small { (range) } } }
}
