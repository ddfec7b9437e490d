//! The series of an export, and the choice among them.

use super::cell::{self, CellReader};
use crate::import::error::{Problem, Result, refuse};
use crate::import::number::Numbers;
use crate::import::wording::{listed, quoted};
use crate::import::{Summary, Timestamp};
use crate::time::Span;

pub(super) struct Export {
    series: Vec<RawSeries>,
    stamps: Vec<Stamp>,
    pub rows: u64,
    /// The earliest time of any series, so that curves from one file line up.
    pub start: Timestamp,
    numbers: Numbers,
}

/// Values stay text until their series is chosen, so that no other column can cause an error.
pub(super) struct RawSeries {
    pub name: String,
    /// All the cells, end to end.
    text: String,
    /// For each cell, the index of its stamp and its length. The limit on a file keeps both small.
    cells: Vec<(u32, u32)>,
}

/// The time and place that the cells of a row share.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub line: Option<u64>,
    pub time: Timestamp,
}

impl Export {
    pub fn new(
        series: Vec<RawSeries>,
        stamps: Vec<Stamp>,
        rows: u64,
        numbers: Numbers,
    ) -> Result<Self> {
        let Some(start) = stamps.iter().map(|stamp| stamp.time).min() else {
            refuse!("there are no values");
        };
        Ok(Self {
            series,
            stamps,
            rows,
            start,
            numbers,
        })
    }

    pub fn samples<'a>(&'a self, series: &'a RawSeries) -> impl Iterator<Item = (Stamp, &'a str)> {
        let stamps = series.cells.iter().map(|&(at, _)| self.stamps[at as usize]);
        stamps.zip(series.texts())
    }

    pub fn check_order(&self, series: &RawSeries) -> Result<()> {
        let stamps = || self.samples(series).map(|(stamp, _)| stamp);
        let mut pairs = stamps().zip(stamps().skip(1));
        let Some((before, stamp)) = pairs.find(|(before, stamp)| stamp.time <= before.time) else {
            return Ok(());
        };
        let fault = if stamp.time == before.time {
            "repeats the one before"
        } else {
            "is out of order"
        };
        let cause = format!(
            "the time {fault}; sort the rows oldest first, and export in UTC if the clocks changed"
        );
        Err(stamp.place(Problem::new(cause)))
    }

    /// The series that `column` means, at least one and each with a number in it.
    pub fn choose(&self, column: Option<&str>, summary: &mut Summary) -> Result<Vec<&RawSeries>> {
        let (numeric, others): (Vec<_>, Vec<_>) =
            self.series.iter().partition(|series| series.has_numbers());
        if numeric.is_empty() {
            refuse!("there are no numbers in {}", names(&others));
        }
        let named = column.map_or_else(Vec::new, |column| self.named(column));
        match (column, &named[..]) {
            (_, [only]) if only.has_numbers() => return Ok(named),
            (_, [only]) => refuse!("there are no numbers in {}", quoted(&only.name)),
            (Some(column), [_, _, ..]) => {
                refuse!(
                    "`column` {} matches several series: {}",
                    quoted(column),
                    names(&named)
                )
            }
            (Some(column), []) if !column.eq_ignore_ascii_case("sum") => {
                refuse!(
                    "`column` {} matches none of the series: {}",
                    quoted(column),
                    names(&numeric)
                )
            }
            (None, _) if numeric.len() > 1 => refuse!(
                "there are {} series, so set `column` to \"sum\" or to one of: {}",
                numeric.len(),
                names(&numeric)
            ),
            _ => {}
        }
        if !others.is_empty() {
            summary
                .notes
                .push(format!("passed over {}, with no numbers", names(&others)));
        }
        Ok(numeric)
    }

    /// The series with this very name, or else those with these labels.
    fn named(&self, column: &str) -> Vec<&RawSeries> {
        let exact: Vec<_> = self
            .series
            .iter()
            .filter(|series| series.name == column)
            .collect();
        if !exact.is_empty() {
            return exact;
        }
        let wanted = terms(column);
        self.series
            .iter()
            .filter(|series| series.has_terms(&wanted))
            .collect()
    }

    /// A reader that has seen every cell, since any of them may show the decimal mark.
    pub fn cell_reader(&self, per: Option<Span>) -> CellReader {
        let cells = self.series.iter().flat_map(RawSeries::texts);
        CellReader::new(self.numbers, cells, per)
    }
}

impl Stamp {
    pub fn place(&self, problem: Problem) -> Problem {
        match self.line {
            Some(line) => problem.on_line(line),
            None => problem.at(format_args!("the point at {}", self.time)),
        }
    }
}

impl RawSeries {
    pub fn new(name: String) -> Self {
        Self {
            name,
            text: String::new(),
            cells: Vec::new(),
        }
    }

    /// `stamp` is an index into the export's stamps.
    pub fn push(&mut self, stamp: usize, text: &str) {
        self.text.push_str(text);
        self.cells.push((stamp as u32, text.len() as u32));
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .scan(&self.text[..], |rest, &(_, length)| {
                let text;
                (text, *rest) = rest.split_at(length as usize);
                Some(text)
            })
    }

    fn has_numbers(&self) -> bool {
        self.texts().any(cell::looks_numeric)
    }

    fn has_terms(&self, wanted: &[String]) -> bool {
        let own = terms(&self.name);
        let is_own = |term: &String| {
            own.iter().any(|own| {
                own == term || own.split_once('=').is_some_and(|(_, value)| value == term)
            })
        };
        !wanted.is_empty() && wanted.iter().all(is_own)
    }
}

/// `Hits{code="200", job="web"}` has the terms `hits`, `code=200` and `job=web`.
fn terms(name: &str) -> Vec<String> {
    let terms = name
        .split(['{', '}', ','])
        .map(|term| term.replace(['"', '\'', ' '], "").to_lowercase());
    terms.filter(|term| !term.is_empty()).collect()
}

fn names(series: &[&RawSeries]) -> String {
    listed(series.iter().map(|series| quoted(&series.name)))
}
