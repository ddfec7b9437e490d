//! How durations, shares, jitters and bounds are spelt.

use std::fmt;

use itertools::Itertools;
use jiff::SpanRelativeTo;
use jiff::fmt::temporal::SpanParser;

use crate::metrics::Unit;
use crate::scenario::{Jitter, Offset, Relation};
use crate::time::Span;

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000 * MILLISECOND;

/// The units of a duration: each one's nanoseconds and spellings, the usual spelling first.
const UNITS: [(i64, &[&str]); 8] = [
    (1, &["ns"]),
    (1_000, &["us", "µs", "μs"]),
    (MILLISECOND, &["ms", "msec", "millis"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (60 * SECOND, &["m", "min", "mins", "minute", "minutes"]),
    (3_600 * SECOND, &["h", "hr", "hrs", "hour", "hours"]),
    (86_400 * SECOND, &["d", "day", "days"]),
    (604_800 * SECOND, &["w", "week", "weeks"]),
];

pub const NUMBER_PATTERN: &str = r"[0-9_.]+([eE][+-]?[0-9]+)?";

/// A regular expression that every duration matches.
pub fn duration_pattern() -> String {
    let units = UNITS.iter().flat_map(|(_, names)| *names).join("|");
    format!(r"[+-]?(([0-9_.]+\s*({units})\s*)+|[Pp][0-9.,WDTHMSwdthms]+)")
}

/// A finite number, which may have underscores or an exponent.
pub fn number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().replace('_', "").parse().ok()?;
    // Adding zero turns -0 into 0.
    number.is_finite().then_some(number + 0.0)
}

/// `number` times a power of ten, moved as a decimal so that 29% is 0.29 and no neighbour of it.
pub fn shifted(number: f64, places: i32) -> f64 {
    format!("{number}e{places}").parse().unwrap_or(number)
}

/// A decimal without sign or exponent, in whole units of which `one` make 1.
pub fn fixed_point(text: &str, one: i128) -> Option<i128> {
    const MAX_PLACES: usize = 18;
    let digits = text.replace('_', "");
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    if !(whole.bytes().chain(fraction.bytes())).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(MAX_PLACES)];
    let scaled: i128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10_i128.pow(fraction.len() as u32);
    Some(scaled.checked_mul(one)?.checked_add(divisor / 2)? / divisor)
}

/// Splits off a leading sign, as -1 or 1.
pub fn signed(text: &str) -> (i128, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// `250us`, `1.5s`, `-1h30m`, `PT10M` or `0`. One too long to hold comes back as nearly the longest.
pub fn duration(text: &str) -> Option<Span> {
    if number(text) == Some(0.0) {
        return Some(Span::ZERO);
    }
    let (sign, mut rest) = signed(text.trim());
    if rest.starts_with(['P', 'p']) {
        return iso_8601(text.trim());
    }
    let mut nanos: i128 = 0;
    loop {
        let (amount, tail) = rest.split_at(rest.find(char::is_alphabetic)?);
        let unit_length = tail.find(|c: char| !c.is_alphabetic());
        let (unit, tail) = tail.split_at(unit_length.unwrap_or(tail.len()));
        nanos = nanos.checked_add(fixed_point(amount.trim(), unit_nanos(unit)?.into())?)?;
        rest = tail;
        if rest.is_empty() {
            let nanos = sign * nanos.min(i128::from(i64::MAX - 1));
            return Some(Span::from_nanos(nanos as i64));
        }
    }
}

/// Months and years have no one length, and are refused.
fn iso_8601(text: &str) -> Option<Span> {
    let span = SpanParser::new().parse_span(text).ok()?;
    let exact = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    let longest = i128::from(i64::MAX - 1);
    Some(Span::from_nanos(
        exact.as_nanos().clamp(-longest, longest) as i64
    ))
}

pub fn unit_nanos(unit: &str) -> Option<i64> {
    let known = UNITS.iter().find(|(_, names)| names.contains(&unit));
    known.map(|&(nanos, _)| nanos)
}

/// `20%` or `0`, as a fraction.
pub fn share(text: &str) -> Option<f64> {
    match text.trim().strip_suffix('%') {
        Some(percent) => Some(shifted(number(percent)?, -2)),
        None => number(text).filter(|&number| number == 0.0),
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", shifted(share, 2))
}

/// What follows the sign of a jitter that goes both ways.
pub fn both_ways(text: &str) -> Option<&str> {
    ["±", "+-", "+/-"]
        .iter()
        .find_map(|sign| text.strip_prefix(sign))
}

/// `20%`, `±10m` or `-10%..30%`.
pub fn jitter(text: &str) -> Option<Jitter> {
    let offset = |text| {
        let fixed = || duration(text).map(Offset::Fixed);
        share(text).map(Offset::Share).or_else(fixed)
    };
    let (low, high) = match (text.split_once(".."), both_ways(text.trim())) {
        (Some((low, high)), _) => (offset(low)?, offset(high)?),
        (None, Some(width)) => (offset(width)?.negated(), offset(width)?),
        (None, None) => (Offset::ZERO, offset(text)?),
    };
    // Zero has one form, so that a jitter of no width equals `Jitter::NONE`.
    let plain = |end: Offset| if end.is_zero() { Offset::ZERO } else { end };
    Some(Jitter {
        low: plain(low),
        high: plain(high),
    })
}

impl Offset {
    const ZERO: Self = Jitter::NONE.low;

    fn is_zero(self) -> bool {
        self == Offset::Share(0.0) || self == Offset::ZERO
    }

    fn negated(self) -> Self {
        match self {
            Offset::Share(share) => Offset::Share(-share),
            Offset::Fixed(span) => Offset::Fixed(Span::ZERO - span),
        }
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Offset::ZERO => f.write_str("0%"),
            Offset::Share(share) => f.write_str(&percent(share)),
            Offset::Fixed(span) => span.fmt(f),
        }
    }
}

impl fmt::Display for Jitter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Jitter { low, high } if low.is_zero() => high.fmt(f),
            Jitter { low, high } if low == high.negated() => write!(f, "±{high}"),
            Jitter { low, high } => write!(f, "{low}..{high}"),
        }
    }
}

/// One side of a check: `<= 50ms`, or `<= baseline + 20%`.
#[derive(Clone, Debug)]
pub struct Bound {
    pub relation: Relation,
    /// In the metric's own unit.
    pub value: f64,
    /// For a relative bound: the multiple of the baseline that `value` is added to.
    pub times_baseline: Option<f64>,
    /// As written, but for its spacing.
    pub text: String,
}

pub fn bound(text: &str, unit: Unit) -> Option<Bound> {
    const RELATIONS: [(&str, Relation); 6] = [
        ("<=", Relation::AtMost),
        ("≤", Relation::AtMost),
        ("<", Relation::Below),
        (">=", Relation::AtLeast),
        ("≥", Relation::AtLeast),
        (">", Relation::Above),
    ];
    let (sign, relation, amount) = RELATIONS.iter().find_map(|&(sign, relation)| {
        Some((sign, relation, text.trim().strip_prefix(sign)?.trim()))
    })?;
    let (value, times_baseline) = match amount.strip_prefix("baseline") {
        Some(margin) => {
            from_baseline(margin.trim(), unit).map(|(add, times)| (add, Some(times)))?
        }
        None => (quantity(amount, unit)?, None),
    };
    Some(Bound {
        relation,
        value,
        times_baseline,
        text: format!("{sign} {amount}"),
    })
}

/// What `+ 20%`, `- 5ms` or nothing adds to the baseline, and what it multiplies it by.
fn from_baseline(margin: &str, unit: Unit) -> Option<(f64, f64)> {
    if margin.is_empty() {
        return Some((0.0, 1.0));
    }
    let (sign, size) = signed(margin);
    if size == margin || size.trim().starts_with(['+', '-']) {
        return None;
    }
    Some(match share(size) {
        Some(share) => (0.0, 1.0 + sign as f64 * share),
        None => (sign as f64 * quantity(size, unit)?, 1.0),
    })
}

fn quantity(text: &str, unit: Unit) -> Option<f64> {
    let time_in = |nanos: i64| Some(duration(text)?.nanos() as f64 / nanos as f64);
    number(text).or_else(|| match unit {
        Unit::Ratio => share(text),
        Unit::Seconds => time_in(SECOND),
        Unit::Milliseconds => time_in(MILLISECOND),
        Unit::Count | Unit::Level | Unit::PerSecond => None,
    })
}
