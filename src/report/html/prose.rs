//! Sentences, whose `code` spans are the only markup that they have.

use maud::{Markup, html};

use crate::report::format::printable;

pub(super) fn prose(text: &str) -> Markup {
    let text = printable(text);
    let (mut parts, mut rest) = (Vec::new(), text.as_str());
    while let Some((before, code, after)) = next_span(rest) {
        parts.push((before, code));
        rest = after;
    }
    html! { @for (before, code) in parts { (before) code { (code) } } (rest) }
}

/// A span begins a word. Any other backtick is part of a name that a user chose, and stays.
fn next_span(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('`').find_map(|(at, _)| {
        let (before, (code, after)) = (&text[..at], text[at + 1..].split_once('`')?);
        let opens = before.is_empty() || before.ends_with([' ', '(']);
        let closes = !after.starts_with(char::is_alphanumeric);
        let is_tight = !code.is_empty() && code.trim() == code;
        (opens && closes && is_tight).then_some((before, code, after))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_become_code_and_all_else_stays_text() {
        for (text, html) in [
            (
                "set `a = <b>` (`c`)",
                "set <code>a = &lt;b&gt;</code> (<code>c</code>)",
            ),
            (
                "bob`s <i> needs `ttl`.",
                "bob`s &lt;i&gt; needs <code>ttl</code>.",
            ),
            ("`odd needs `ttl` ``", "`odd needs <code>ttl</code> ``"),
        ] {
            assert_eq!(prose(text).into_string(), html);
        }
    }
}
