//! Standard output and standard error. Use these in place of `println!`, which panics on a closed
//! pipe.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use super::Error;
use crate::report::Warnings;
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

/// Prints the warnings that are not among those already `shown`, and returns them.
pub(super) fn warn_of(source: &Path, warnings: Warnings<'_>, shown: &[String]) -> Vec<String> {
    let new = (warnings.distinct()).filter(|(_, text)| !shown.iter().any(|it| it == text));
    new.inspect(|(scope, text)| warn(format_args!("{}{scope}: {text}", source.display())))
        .map(|(_, text)| text.to_owned())
        .collect()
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
