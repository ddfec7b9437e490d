//! Numbers and users' text, as messages and summaries show them.

use itertools::Itertools;

use crate::text::{self, grouped, printable_bytes};

pub(super) fn counted(count: u64, noun: &str) -> String {
    text::counted(count as f64, noun)
}

/// A number that is not negative, to three decimals or three digits: `1,906.667`, `0.00333`.
pub(super) fn decimal(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(3.0, 12.0) as usize;
    let text = format!("{number:.decimals$}");
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    match whole.parse::<u64>() {
        Ok(whole) => grouped(whole) + fraction.trim_end_matches('0').trim_end_matches('.'),
        Err(_) => format!("{number:e}"),
    }
}

/// A piece of the user's file, in backticks and of bounded length.
pub(super) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 120;
    match bytes.as_ref() {
        [] => "an empty cell".to_owned(),
        bytes if bytes.len() > LONGEST => format!("`{}…`", printable_bytes(&bytes[..LONGEST])),
        bytes => format!("`{}`", printable_bytes(bytes)),
    }
}

/// `a, b, c`, ending in `and 7 more` if there are many.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let list = items.by_ref().take(20).join(", ");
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
}
