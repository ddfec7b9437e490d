//! Times as files spell them.

use std::str::FromStr;

/// Nanoseconds since 1970 UTC, or since whatever origin a file counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Timestamp(i128);

impl FromStr for Timestamp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = text
            .parse::<jiff::Timestamp>()
            .map_err(|error| error.to_string())?;
        Ok(Self(time.as_nanosecond()))
    }
}
