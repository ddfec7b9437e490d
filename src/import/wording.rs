//! Numbers and users' text, as messages and summaries show them.

use std::fmt::Write;

/// `41,200`.
pub(super) fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

/// `1 key`, `41,200 keys`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

/// A number that is not negative, to three decimals or three digits: `1,906.667`, `0.00333`.
pub(super) fn decimal(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(3.0, 12.0) as usize;
    let text = format!("{number:.decimals$}");
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    match whole.parse() {
        Ok(whole) => grouped(whole) + fraction.trim_end_matches('0').trim_end_matches('.'),
        Err(_) => format!("{number:e}"),
    }
}

/// Any bytes as one line of text, with `\xHH` for control characters and invalid UTF-8.
pub(crate) fn printable(bytes: &[u8]) -> String {
    fn escape(text: &mut String, bytes: &[u8]) {
        for byte in bytes {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            if letter.is_control() {
                escape(&mut text, letter.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(letter);
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

/// A piece of the user's file, in backticks and of bounded length.
pub(super) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 120;
    match bytes.as_ref() {
        [] => "an empty cell".to_owned(),
        bytes if bytes.len() > LONGEST => format!("`{}…`", printable(&bytes[..LONGEST])),
        bytes => format!("`{}`", printable(bytes)),
    }
}

/// `a, b, c`, ending in `and 7 more` if there are many.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let list = items.by_ref().take(20).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => list,
        rest => format!("{list} and {rest} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_the_digits_that_matter() {
        let numbers = [0.0, 1.0 / 300.0, 1.27, 100.0, 1906.66667, 1_000_005.0];
        let expected = ["0", "0.00333", "1.27", "100", "1,906.667", "1,000,005"];
        assert_eq!(numbers.map(decimal), expected);
    }

    #[test]
    fn any_bytes_become_one_harmless_line() {
        assert_eq!(printable(b"\x1b[2J\n\xff\xc3\xa9"), r"\x1b[2J\x0a\xffé");
    }
}
