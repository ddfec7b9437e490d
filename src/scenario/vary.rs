//! `--vary PATH=VALUES`: one setting, and the values that it is to take.

use std::iter::zip;
use std::str::FromStr;

use super::Override;
use super::error::{Result, ScenarioError, Site};
use super::limits::MAX_SWEEP_POINTS;
use super::read::argument;
use super::spelling;
use crate::text::grouped;
use crate::time::Span;

#[derive(Clone, Debug)]
pub(crate) struct Vary {
    pub path: String,
    /// Never empty.
    pub values: Vec<VaryValue>,
}

#[derive(Clone, Debug)]
pub(crate) struct VaryValue {
    pub text: String,
    /// Its place on an axis, if it is numeric.
    pub quantity: Option<VaryQuantity>,
    pub setting: Override,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VaryQuantity {
    pub number: f64,
    pub unit: QuantityUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QuantityUnit {
    Plain,
    /// A fraction: 5% is 0.05.
    Share,
    Seconds,
}

impl FromStr for Vary {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self> {
        let place = Site::of_flag("--vary", text);
        let (path, list) = argument::sides(text).ok_or_else(|| malformed(&place))?;
        let mut texts = Vec::new();
        for item in argument::split(list, ',') {
            let room = MAX_SWEEP_POINTS - texts.len();
            match argument::split(item, ':')[..] {
                [""] => return Err(malformed(&place)),
                [start, stop, step] if Exact::parse(start).is_some() => {
                    texts.extend(range([start, stop, step], room, &place)?);
                }
                [start, _, ..] if Exact::parse(start).is_some() => return Err(malformed(&place)),
                _ if room == 0 => return Err(too_many(&place)),
                _ => texts.push(item.to_owned()),
            }
        }
        let values = zip(&texts, quantities(&texts)).map(|(text, quantity)| {
            Ok(VaryValue {
                text: argument::unquote(text),
                quantity,
                setting: Override::from_flag("--vary", path, text)?,
            })
        });
        Ok(Self {
            path: path.to_owned(),
            values: values.collect::<Result<_>>()?,
        })
    }
}

/// A number in whole steps, so that a range adds up with no drift.
#[derive(Clone, Copy)]
struct Exact {
    /// Nanoseconds, or else the number as written times [`Exact::ONE`].
    steps: i128,
    unit: QuantityUnit,
    both_ways: bool,
}

impl Exact {
    const PLACES: usize = 15;
    const ONE: i128 = 10_i128.pow(Self::PLACES as u32);

    fn parse(text: &str) -> Option<Self> {
        let width = spelling::both_ways(text);
        let text = width.unwrap_or(text);
        let (steps, unit) = match (text.strip_suffix('%'), Self::decimal(text)) {
            (Some(percent), _) => (Self::decimal(percent)?, QuantityUnit::Share),
            (None, Some(steps)) => (steps, QuantityUnit::Plain),
            (None, None) => (
                spelling::duration(text)?.nanos().into(),
                QuantityUnit::Seconds,
            ),
        };
        Some(Self {
            steps,
            unit,
            both_ways: width.is_some(),
        })
    }

    fn decimal(text: &str) -> Option<i128> {
        let (sign, digits) = spelling::signed(text.trim());
        let with_exponent =
            || spelling::fixed_point(&spelling::number(digits)?.to_string(), Self::ONE);
        let steps = spelling::fixed_point(digits, Self::ONE).or_else(with_exponent)?;
        // Half the range is kept free, so that differences cannot overflow.
        (steps < i128::MAX / 2).then_some(sign * steps)
    }

    /// Whether it is the bare 0, which goes with any unit.
    fn is_bare_zero(self) -> bool {
        self.steps == 0 && self.unit == QuantityUnit::Plain
    }

    fn digits(self) -> String {
        let (whole, fraction) = (self.steps.abs() / Self::ONE, self.steps.abs() % Self::ONE);
        let sign = if self.steps < 0 { "-" } else { "" };
        let text = format!("{sign}{whole}.{fraction:0places$}", places = Self::PLACES);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }

    fn number(self) -> f64 {
        let written = || spelling::number(&self.digits()).unwrap_or_default();
        match self.unit {
            QuantityUnit::Plain => written(),
            QuantityUnit::Share => spelling::shifted(written(), -2),
            QuantityUnit::Seconds => Span::from_nanos(self.steps as i64).seconds(),
        }
    }

    /// Its spelling; a duration's is in `time_unit` if that takes a whole number of them.
    fn spelt(self, time_unit: Option<&str>) -> String {
        let sign = if self.both_ways { "±" } else { "" };
        let nanos = self.steps as i64;
        let time_unit = time_unit.and_then(|name| Some((name, spelling::unit_nanos(name)?)));
        match (self.unit, time_unit) {
            (QuantityUnit::Plain, _) => format!("{sign}{}", self.digits()),
            (QuantityUnit::Share, _) => format!("{sign}{}%", self.digits()),
            (_, Some((name, size))) if nanos % size == 0 => format!("{sign}{}{name}", nanos / size),
            (QuantityUnit::Seconds, _) => format!("{sign}{}", Span::from_nanos(nanos)),
        }
    }
}

/// The values of `START:STOP:STEP`, which are to number at most `room`.
fn range(texts: [&str; 3], room: usize, place: &Site) -> Result<Vec<String>> {
    let [Some(start), Some(stop), Some(step)] = texts.map(Exact::parse) else {
        return Err(malformed(place));
    };
    if step.steps == 0 {
        return Err(place.error("the step of a range cannot be zero"));
    }
    let goes_with_step = |end: Exact| end.unit == step.unit || end.is_bare_zero();
    if !goes_with_step(start) || !goes_with_step(stop) {
        return Err(place.error("a range's start, stop and step need the same kind of unit"));
    }
    let length = stop.steps - start.steps;
    if length.signum() == -step.steps.signum() {
        let error = place.error("this range's step leads away from its stop");
        return Err(error.help("swap its start and stop, or change the step's sign"));
    }
    let count = length.unsigned_abs().div_ceil(step.steps.unsigned_abs());
    if count >= room as u128 {
        return Err(too_many(place));
    }
    let [_, stop_unit, step_unit] =
        texts.map(|text| text.trim_start_matches(|c: char| !c.is_alphabetic()));
    let time_unit = (stop_unit == step_unit).then_some(step_unit);
    let both_ways = start.both_ways || stop.both_ways;
    let spelt = |steps| {
        Exact {
            steps,
            both_ways,
            ..step
        }
        .spelt(time_unit)
    };
    let steps = (0..count as i128).map(|index| start.steps + index * step.steps);
    Ok(steps.chain([stop.steps]).map(spelt).collect())
}

fn quantities(texts: &[String]) -> Vec<Option<VaryQuantity>> {
    let exacts = texts.iter().map(|it| Exact::parse(&argument::unquote(it)));
    let usual = exacts.clone().flatten().find(|exact| !exact.is_bare_zero());
    let quantity = |exact: Exact| VaryQuantity {
        number: exact.number(),
        unit: usual.filter(|_| exact.is_bare_zero()).unwrap_or(exact).unit,
    };
    exacts.map(|exact| exact.map(quantity)).collect()
}

fn malformed(place: &Site) -> ScenarioError {
    let error = place.error("expected PATH=VALUE,VALUE,... or PATH=START:STOP:STEP");
    error.help("for example: --vary cache.jitter=0%:50%:5%")
}

fn too_many(place: &Site) -> ScenarioError {
    let limit = grouped(MAX_SWEEP_POINTS);
    place.error(format!(
        "this is more than the limit of {limit} sweep points"
    ))
}
