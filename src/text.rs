//! Numbers, times and users' text, as every part shows them to people.

use std::fmt::Display;

use crate::time::{Instant, Span};

/// The nearest whole number, in thousands: `1,046`.
pub(crate) fn count(value: f64) -> String {
    grouped(format_args!("{value:.0}"))
}

/// A number with commas between its thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    let mut at = text.find('.').unwrap_or(text.len());
    while at > first_digit + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

/// A count with its noun: `1 load`, `1,046 loads`.
pub(crate) fn counted(value: f64, noun: &str) -> String {
    let plural = if value == 1.0 { "" } else { "s" };
    format!("{} {noun}{plural}", count(value))
}

/// Three significant digits, but every digit before the point below a million: `0.0123`, `1,046`,
/// `12.3M`.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        1e12.. => significant(value / 1e12, 3) + "T",
        1e9.. => significant(value / 1e9, 3) + "B",
        1e6.. => significant(value / 1e6, 3) + "M",
        100.0.. => count(value),
        _ => significant(value, 3),
    }
}

/// At least `digits` significant digits, with no trailing zeros.
pub(crate) fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let decimals = (digits - 1 - value.abs().log10().floor() as i32).max(0) as usize;
    let text = format!("{value:.decimals$}");
    match decimals {
        0 => text,
        _ => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
    }
}

/// A fraction as a share. What falls short of the whole keeps two digits of the gap, so that
/// `99.9987%` is never shown as `100%`.
pub(crate) fn percent(fraction: f64) -> String {
    let gap = 1.0 - fraction;
    let digits = if gap > 0.0 {
        1.0 - gap.log10().floor()
    } else {
        0.0
    };
    significant(fraction * 100.0, (digits as i32).clamp(3, 12)) + "%"
}

/// A length of time, rounded: `50 ms`, `1.9 s`, `5m00s`.
pub(crate) fn duration(span: Span) -> String {
    match span.seconds() {
        0.0 => "0 s".to_owned(),
        seconds @ ..1.0 => significant(seconds * 1e3, 2) + " ms",
        seconds @ ..60.0 => significant(seconds, 2) + " s",
        _ => clock(Instant::START + span),
    }
}

/// An estimate of a wait, to two digits: `40 ms`, `12 s`, `2.5 min`, `3.2 days`.
pub(crate) fn rough_time(seconds: f64) -> String {
    let (size, unit) = match seconds {
        ..1.0 => (1e-3, "ms"),
        ..90.0 => (1.0, "s"),
        ..5_400.0 => (60.0, "min"),
        ..172_800.0 => (3_600.0, "h"),
        _ => (86_400.0, "days"),
    };
    format!("{} {unit}", two_digits(seconds / size))
}

/// An estimate of memory, to two digits: `9.5 MB`, `120 MB`, `4.1 GB`.
pub(crate) fn megabytes(bytes: f64) -> String {
    match bytes {
        ..1e9 => two_digits(bytes / 1e6) + " MB",
        _ => two_digits(bytes / 1e9) + " GB",
    }
}

fn two_digits(value: f64) -> String {
    let step = 10_f64.powf(value.log10().floor() - 1.0).max(0.1);
    grouped(significant((value / step).round() * step, 2))
}

/// A moment of a run, to the second after the first minute: `6.2s`, `5m00s`, `24h00m05s`.
pub(crate) fn clock(at: Instant) -> String {
    let whole = at.seconds() as i64;
    match (whole / 3_600, whole / 60 % 60, whole % 60) {
        (0, 0, _) => format!("{}s", (at.seconds() * 10.0).floor() / 10.0),
        (0, minutes, seconds) => format!("{minutes}m{seconds:02}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes:02}m{seconds:02}s"),
    }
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
    fn numbers_keep_three_digits() {
        let values = [
            0.0,
            0.012_34,
            9.999,
            100.4,
            1_046.0,
            -123_456.0,
            12_345_678.0,
            9e9,
        ];
        let texts = [
            "0", "0.0123", "10", "100", "1,046", "-123,456", "12.3M", "9B",
        ];
        assert_eq!(values.map(number), texts);
    }

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        let fractions = [0.0, 0.000_001_2, 0.5, 0.972_34, 0.999_987_1, 1.0];
        let texts = ["0%", "0.00012%", "50%", "97.2%", "99.9987%", "100%"];
        assert_eq!(fractions.map(percent), texts);
    }

    #[test]
    fn times_are_rounded_to_what_matters() {
        let spans = [0.05, 1.94, 300.4, 86_405.0].map(Span::from_seconds);
        assert_eq!(
            spans.map(duration),
            ["50 ms", "1.9 s", "5m00s", "24h00m05s"]
        );
        assert_eq!(clock(Instant::START + spans[1]), "1.9s");
    }

    #[test]
    fn any_bytes_become_one_harmless_line() {
        assert_eq!(
            printable_bytes(b"\x1b[2J\n\xff\xc3\xa9"),
            r"\u{1b}[2J\n\xffé"
        );
    }
}
