//! Counts and users' text, as every part shows them to people.

/// The nearest whole number, in thousands: `1,046`.
pub(crate) fn count(value: f64) -> String {
    let mut text = format!("{value:.0}");
    let sign = usize::from(text.starts_with('-'));
    for position in (sign + 1..text.len()).rev().skip(2).step_by(3) {
        text.insert(position, ',');
    }
    text
}

/// A count with its noun: `1 load`, `1,046 loads`.
pub(crate) fn counted(value: f64, noun: &str) -> String {
    let plural = if value == 1.0 { "" } else { "s" };
    format!("{} {noun}{plural}", count(value))
}

/// Users' text with the characters spelt out that would steer a terminal or break a line.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let is_separator_or_bidi =
            matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_no_character = matches!(character, '\u{fffe}' | '\u{ffff}');
        if character.is_control() || is_separator_or_bidi || is_no_character {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// As [`printable`], with `\xHH` for the bytes that are not UTF-8.
pub(crate) fn printable_bytes(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks
        .map(|chunk| printable(chunk.valid()) + &chunk.invalid().escape_ascii().to_string())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_become_one_harmless_line() {
        assert_eq!(
            printable_bytes(b"\x1b[2J\n\xff\xc3\xa9"),
            r"\u{1b}[2J\n\xffé"
        );
    }
}
