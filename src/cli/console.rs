//! Standard output and standard error. Use these in place of `println!`, which panics on a closed
//! pipe.

use std::fmt::Display;
use std::io::{self, Write};

use super::Error;
use crate::text::printable;

/// Writes a result as it is. A reader that has left is no error.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::unfinished(
            format_args!("cannot write to standard output: {cause}"),
        )),
        _ => Ok(()),
    }
}

pub(super) fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub(super) fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}

/// Writes lines to standard error, with their control characters spelt out.
pub(super) fn note(message: impl Display) {
    let message = message.to_string();
    let lines: String = message.lines().map(|line| printable(line) + "\n").collect();
    // If standard error is gone, there is nowhere left to say so.
    let _ = io::stderr().write_all(lines.as_bytes());
}
