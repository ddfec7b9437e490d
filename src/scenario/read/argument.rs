//! Paths and values as they are typed on a command line, where texts need no quotes.

use toml::de::DeValue;

use crate::scenario::write::toml_string;

/// The characters of `text` that are outside quotes, with their positions.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut escaped, mut in_word) = (None, false, false);
    text.char_indices().filter(move |&(_, c)| {
        let outside = quote.is_none();
        match quote {
            None if matches!(c, '"' | '\'') && !in_word => quote = Some(c),
            Some(open) if c == open && !escaped => quote = None,
            _ => {}
        }
        escaped = quote == Some('"') && c == '\\' && !escaped;
        in_word = c.is_alphanumeric();
        outside && quote.is_none()
    })
}

/// Splits `text` at each `separator` that is outside quotes and brackets, and trims the parts.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, c) in unquoted(text) {
        match c {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ if c == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts
}

/// The two sides of `PATH=VALUE`, if it has both.
pub fn sides(text: &str) -> Option<(&str, &str)> {
    let (at, _) = unquoted(text).find(|&(_, c)| c == '=')?;
    let (path, value) = (text[..at].trim(), text[at + 1..].trim());
    (!path.is_empty() && !value.is_empty()).then_some((path, value))
}

/// `text` without the quotes around it, if it has them.
pub fn unquote(text: &str) -> String {
    match DeValue::parse(text).map(toml::Spanned::into_inner) {
        Ok(DeValue::String(inner)) => inner.into_owned(),
        _ => text.to_owned(),
    }
}

/// `text` as a TOML value, with quotes around every word that needs them.
pub fn toml_value(text: &str) -> String {
    let bracketed = |open, close| text.starts_with(open) && text.ends_with(close);
    if !bracketed('[', ']') && !bracketed('{', '}') {
        return toml_word(text);
    }
    let (mut toml, mut open, mut start, mut in_key) = (String::new(), Vec::new(), 0, false);
    for (at, c) in unquoted(text) {
        if !(matches!(c, '[' | ']' | '{' | '}' | ',') || in_key && c == '=') {
            continue;
        }
        match text[start..at].trim() {
            word if in_key || word.is_empty() => toml += word,
            word => toml += &toml_word(word),
        }
        toml.push(c);
        start = at + 1;
        match c {
            '[' | '{' => open.push(c),
            ']' | '}' => drop(open.pop()),
            _ => {}
        }
        in_key = matches!(c, '{' | ',') && open.last() == Some(&'{');
    }
    toml + &text[start..]
}

fn toml_word(word: &str) -> String {
    match DeValue::parse(word) {
        Ok(value) if value.span() == (0..word.len()) => word.to_owned(),
        _ => toml_string(word),
    }
}
