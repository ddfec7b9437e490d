//! libCacheSim's `oracleGeneral`: binary records of a time, an object, a size and its next access.
//! <https://github.com/1a1a11a/libCacheSim>

use std::io::{BufRead, BufReader, Read};

use super::OperationKind;
use super::recorder::{Record, TraceRecorder};
use crate::import::Timestamp;
use crate::import::error::{Problem, Result, refuse};

const RECORD_BYTES: usize = 24;

pub(super) fn read(bytes: impl Read, recorder: &mut TraceRecorder) -> Result<u64> {
    let mut bytes = BufReader::with_capacity(1 << 16, bytes);
    let mut records = 0;
    while !bytes.fill_buf().map_err(Problem::unreadable)?.is_empty() {
        records += 1;
        read_record(&mut bytes, recorder)
            .map_err(|problem| problem.at(format_args!("record {records}")))?;
    }
    Ok(records)
}

fn read_record(bytes: &mut impl Read, recorder: &mut TraceRecorder) -> Result<()> {
    let time = u32::from_le_bytes(field(bytes)?);
    let object: [u8; 8] = field(bytes)?;
    let _size: [u8; 4] = field(bytes)?;
    let next_access = i64::from_le_bytes(field(bytes)?);
    // The format has no magic number, so an impossible position is the one sign of another format.
    if !matches!(next_access, -2..0x1_0000_0000_0000 | i64::MAX) {
        refuse!("this is not an oracle-general record; is `format` right?");
    }
    recorder.record(Record {
        time: Some(Timestamp::from_secs(time)),
        key: &object,
        kind: OperationKind::Read,
        ttl: None,
        repeats: 1,
    })
}

fn field<const N: usize>(bytes: &mut impl Read) -> Result<[u8; N]> {
    let mut field = [0; N];
    match bytes.read_exact(&mut field) {
        Ok(()) => Ok(field),
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            refuse!("the file is cut short within a record of {RECORD_BYTES} bytes")
        }
        Err(error) => Err(Problem::unreadable(error)),
    }
}
