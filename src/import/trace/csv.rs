//! Our own format: a header with `key`, and perhaps `time`, `op` and `ttl`.

use std::io::Read;

use super::OperationKind::{self, Delete, Write};
use super::cells::{self, Vocabulary};
use super::recorder::{Record, TraceRecorder};
use crate::import::Summary;
use crate::import::error::Result;
use crate::import::table::TableReader;
use crate::import::timestamp::{Times, time_column};

const EXPECTED: &str = "a header with the columns `time` and `key`";
const OPERATIONS: &Vocabulary = &[
    ("get", OperationKind::Read),
    ("set", Write),
    ("delete", Delete),
    ("del", Delete),
];

pub(super) fn read(
    text: impl Read,
    recorder: &mut TraceRecorder,
    summary: &mut Summary,
) -> Result<u64> {
    let table = TableReader::find(text, EXPECTED, |row| row.column("key").is_some())?;
    let [key, op, ttl] = ["key", "op", "ttl"].map(|name| table.top.column(name));
    let (time, unit) = time_column(&table.top).unzip();
    let mut numbers = table.numbers(time.into_iter().chain(ttl));
    let mut times = Times::new(numbers, unit.flatten());
    let rows = table.read_rows(summary, |row| {
        recorder.record(Record {
            time: time.map(|time| times.read(row.cell(time))).transpose()?,
            key: cells::key(row.optional(key))?,
            kind: match row.optional(op) {
                [] => OperationKind::Read,
                name => cells::kind(name, OPERATIONS)?,
            },
            ttl: cells::ttl(row.optional(ttl), &mut numbers)?,
            repeats: 1,
        })
    })?;
    if let Some(unit) = times.inferred_unit() {
        let unit = format!("{unit:?}").to_lowercase();
        summary.notes.push(format!(
            "read the times as Unix {unit}, since they are too large for seconds"
        ));
    }
    if times.may_be_serial_dates() {
        let note = "read the times as seconds, though they may be a spreadsheet's serial dates; to confirm, name the column `time_s`";
        summary.notes.push(note.to_owned());
    }
    Ok(rows)
}
