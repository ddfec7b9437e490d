//! The table of remaining TTLs that `stampede snapshot` writes and `start` reads.

use super::csv::{self, Sheet};
use crate::text::printable_bytes;
use crate::time::Span;

pub(crate) fn csv(ttls: impl IntoIterator<Item = (Vec<u8>, Span)>) -> Vec<u8> {
    let mut sheet = Sheet::new(["key", "ttl_ms"]);
    for (key, ttl) in ttls {
        let millis = if ttl == Span::FOREVER {
            -1
        } else {
            ttl.nanos() / 1_000_000
        };
        sheet.row([csv::name(&printable_bytes(&key)), millis.to_string()]);
    }
    sheet.finish()
}
