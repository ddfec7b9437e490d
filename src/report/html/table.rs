//! Tables that never hide a column. Each tells the style sheet the width that it needs, and with
//! less, its rows become blocks in which every figure has its column's name.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use crate::report::PageTable;
use crate::report::format::printable;

/// In columns of text. A longer word may break anywhere.
const LONGEST_WORD: usize = 22;
/// A longer cell is a phrase, and may wrap.
const LONGEST_FIGURE: usize = 12;
/// In `rem`: a column of text in a wide font, and the padding of a cell.
const LETTER: f64 = 0.56;
const PADDING: f64 = 1.0;
const BREAKS: [char; 3] = ['_', '.', '/'];

pub(super) fn table(table: &PageTable) -> Markup {
    html! {
        div.table style={ "--needs:" (needs(table)) "rem" } {
            table {
                thead { tr { @for text in &table.header { th scope="col" { (name(text)) } } } }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for (index, (column, text)) in table.header.iter().zip(row).enumerate() {
                                @let column = (index > 0 || table.label_columns > 1).then(|| breakable(column));
                                @if index < table.label_columns {
                                    th scope="row" data-column=[column] { (name(text)) }
                                } @else {
                                    td data-column=[column] { (figure(&printable(text))) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The least width, in `rem`, at which every column has room for its longest word.
fn needs(table: &PageTable) -> f64 {
    let widths = table.header.iter().enumerate().map(|(index, head)| {
        let cells = table
            .rows
            .iter()
            .map(|row| match index < table.label_columns {
                true => longest_word(&row[index], &BREAKS),
                false => {
                    let (mean, range) = split(&row[index]);
                    let range = longest_word(range, &['–']);
                    longest_word(mean, &[])
                        .max(mean.width().min(LONGEST_FIGURE))
                        .max(range)
                }
            });
        // A head is bold.
        let head = longest_word(head, &BREAKS) + 1;
        cells.fold(head, usize::max) as f64 * LETTER + PADDING
    });
    widths.sum::<f64>().ceil()
}

fn longest_word(text: &str, breaks: &[char]) -> usize {
    let text = printable(text);
    let words = text
        .split(' ')
        .flat_map(|word| word.split_inclusive(breaks));
    words
        .map(|word| word.width())
        .max()
        .unwrap_or(0)
        .min(LONGEST_WORD)
}

/// A name may break after `_`, `.` or `/`.
fn name(text: &str) -> Markup {
    let text = printable(text);
    html! {
        span.long[longest_word(&text, &BREAKS) == LONGEST_WORD] {
            @for part in text.split_inclusive(BREAKS) {
                (part)
                @if part.ends_with(BREAKS) && !part.starts_with(|it: char| it.is_ascii_digit()) { wbr; }
            }
        }
    }
}

/// The same for an attribute, which can hold no element.
fn breakable(text: &str) -> String {
    printable(text).replace('_', "_\u{200b}")
}

/// A range in brackets goes beneath its mean, which keeps columns narrow.
fn figure(text: &str) -> Markup {
    let (mean, range) = split(text);
    html! {
        span.whole[mean.width() <= LONGEST_FIGURE].long[longest_word(mean, &[]) == LONGEST_WORD] { (mean) }
        @if !range.is_empty() { small { (range) } }
    }
}

fn split(text: &str) -> (&str, &str) {
    text.split_at(text.find(" (").unwrap_or(text.len()))
}
