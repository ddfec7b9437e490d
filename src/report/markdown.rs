//! Sets a page as GitHub-flavoured Markdown.

use super::format::printable;
use super::{Block, PageTable};
use crate::study::CommandLine;

pub(crate) fn render<'a>(page: impl IntoIterator<Item = &'a Block>) -> String {
    let blocks = page.into_iter().map(block).filter(|text| !text.is_empty());
    blocks.collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("## {}\n", escape(text)),
        Block::Paragraph(text) => escape_block(text) + "\n",
        Block::List(items) => {
            let items = items
                .iter()
                .map(|item| format!("- {}\n", escape_block(item)));
            items.collect()
        }
        Block::Table(content) => table(content),
        Block::Finding {
            headline,
            text,
            settings,
        } => format!(
            "**{}** {}\n\n{}",
            escape(headline),
            escape(text),
            toml(settings)
        ),
        Block::Toml(lines) => toml(lines),
        Block::Replay { text, replay } => format!("{}\n{}", escape_block(text), command(replay)),
        Block::Failure { text, replay } => {
            let fenced: String = replay.iter().map(command).collect();
            format!("**FAIL** {}\n{fenced}", escape(text))
        }
    }
}

/// It is one line that starts with `stampede`, so it cannot close the fence.
fn command(line: &CommandLine) -> String {
    format!("\n```sh\n{}\n```\n", printable(&line.to_string()))
}

/// Each line starts with a key or a bracket, so none can close the fence.
fn toml(lines: &[String]) -> String {
    let lines: String = lines.iter().map(|line| printable(line) + "\n").collect();
    match lines.as_str() {
        "" => lines,
        _ => format!("```toml\n{lines}```\n"),
    }
}

fn table(table: &PageTable) -> String {
    let row = |cells: &Vec<String>| {
        let cells: Vec<String> = cells.iter().map(|cell| escape(cell)).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let rule = "|---".repeat(table.header.len()) + "|\n";
    row(&table.header) + &rule + &table.rows.iter().map(row).collect::<String>()
}

/// Escapes what has a meaning within a line, and leaves the rest easy to read as source.
fn escape(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let (before, after) = (characters[..index].last(), characters.get(index + 1));
        let is_in_word = [before, after].map(|it| it.is_some_and(|it| it.is_alphanumeric()));
        match character {
            '_' if is_in_word == [true, true] => escaped.push('_'),
            // No tag starts with `<=` or `< `.
            '<' if matches!(after, Some('=' | ' ')) => escaped.push('<'),
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', character]);
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Also escapes what would open a quotation or a list at the start of a line.
fn escape_block(text: &str) -> String {
    let mut escaped = escape(text.trim_start());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let openers: &[char] = if digits == 0 {
        &['>', '-', '+']
    } else {
        &['.', ')']
    };
    if escaped[digits..].starts_with(openers) {
        escaped.insert(digits, '\\');
    }
    escaped
}
