//! Sets a page as plain text in 100 columns. Only commands and TOML run over, so that they can be pasted.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::format::printable;
use super::{Block, PageTable};

const WIDTH: usize = 100;
/// Longer cells wrap.
const WIDEST_COLUMN: usize = 36;
const GAP: &str = "  ";

pub(crate) fn render<'a>(page: impl IntoIterator<Item = &'a Block>) -> String {
    let blocks = page.into_iter().map(block).filter(|text| !text.is_empty());
    blocks.collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) | Block::Paragraph(text) => paragraph(text, ""),
        Block::List(items) => items.iter().map(|item| paragraph(item, "  ")).collect(),
        Block::Table(content) => table(content),
        Block::Finding {
            headline,
            text,
            settings,
        } => paragraph(&format!("{headline} {text}"), "  ") + &verbatim(settings, "    "),
        Block::Toml(lines) => verbatim(lines, "    "),
        Block::Replay { text, replay } => paragraph(text, "  ") + &verbatim([replay], "  "),
        Block::Failure { text, replay } => {
            paragraph(&format!("FAIL {text}"), "  ") + &verbatim(replay, "  ")
        }
    }
}

fn verbatim(lines: impl IntoIterator<Item: ToString>, indent: &str) -> String {
    let lines = lines.into_iter().map(|line| printable(&line.to_string()));
    lines
        .map(|line| format!("{indent}{line}").trim_end().to_owned() + "\n")
        .collect()
}

fn paragraph(text: &str, indent: &str) -> String {
    wrap(text, WIDTH, indent).join("\n") + "\n"
}

fn wrap(text: &str, width: usize, indent: &str) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = printable(text);
    let lines = textwrap::wrap(&text, options);
    lines.into_iter().map(String::from).collect()
}

/// Columns that do not fit continue below, beside the labels again.
fn table(table: &PageTable) -> String {
    let widths = squeezed(table, column_widths(table));
    let labels = 0..table.label_columns;
    let room = WIDTH.saturating_sub(span(&widths[labels.clone()]));
    let parts = split(&widths, labels.end, room).into_iter().map(|figures| {
        let columns: Vec<usize> = labels.clone().chain(figures).collect();
        let line = |cells| row(cells, &columns, &widths);
        let rules: Vec<String> = widths.iter().map(|&width| "─".repeat(width)).collect();
        let rows = [&table.header, &rules].into_iter().chain(&table.rows);
        rows.map(|cells| line(cells.as_slice())).collect::<String>()
    });
    parts.collect::<Vec<_>>().join("\n")
}

/// The labels leave room for one column of figures at least.
fn column_widths(table: &PageTable) -> Vec<usize> {
    let label_room = (WIDTH - WIDEST_COLUMN) / table.label_columns;
    let widest_label = label_room.saturating_sub(GAP.len()).clamp(1, WIDEST_COLUMN);
    let width = |column: usize| {
        let rows = std::iter::once(&table.header).chain(&table.rows);
        let widest = rows.map(|row| printable(&row[column]).width()).max();
        let is_label = column < table.label_columns;
        let limit = if is_label {
            widest_label
        } else {
            WIDEST_COLUMN
        };
        widest.unwrap_or(0).clamp(1, limit)
    };
    (0..table.header.len()).map(width).collect()
}

/// Narrows the widest columns, so that their cells wrap between words, if that makes the table fit.
fn squeezed(table: &PageTable, natural: Vec<usize>) -> Vec<usize> {
    let longest_word = |column: usize| {
        let rows = std::iter::once(&table.header).chain(&table.rows);
        let words = rows.flat_map(|row| row[column].split(' '));
        words.map(|word| printable(word).width()).max().unwrap_or(0)
    };
    let least: Vec<usize> = (0..natural.len()).map(longest_word).collect();
    let capped = |cap: usize| -> Vec<usize> {
        let columns = natural.iter().zip(&least);
        columns
            .map(|(&natural, &least)| natural.min(cap.max(least)))
            .collect()
    };
    let mut choices = (1..=WIDEST_COLUMN).rev().map(capped);
    let fitting = choices.find(|widths| span(widths) <= WIDTH + GAP.len());
    fitting.unwrap_or(natural)
}

/// The room that columns take, each with the gap after it.
fn span(widths: &[usize]) -> usize {
    widths.iter().map(|width| width + GAP.len()).sum()
}

/// Divides the columns from `first` on into stretches that fit `room`.
fn split(widths: &[usize], first: usize, room: usize) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = first;
    for next in first + 1..widths.len() {
        if span(&widths[start..next]) + widths[next] > room {
            parts.push(start..next);
            start = next;
        }
    }
    parts.push(start..widths.len());
    parts
}

fn row(cells: &[String], columns: &[usize], widths: &[usize]) -> String {
    let wrapped = |&column: &usize| (wrap(&cells[column], widths[column], ""), widths[column]);
    let cells: Vec<_> = columns.iter().map(wrapped).collect();
    let height = cells.iter().map(|(lines, _)| lines.len()).max();
    let line = |index: usize| {
        let padded = cells.iter().map(|(lines, width)| {
            let text = lines.get(index).map_or("", String::as_str);
            format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
        });
        padded.collect::<Vec<_>>().join(GAP).trim_end().to_owned() + "\n"
    };
    (0..height.unwrap_or(0)).map(line).collect()
}
