//! `stampede init`.

use std::fs::{self, File};
use std::io::{self, Write};

use super::{Error, Exit, console};
use crate::scenario::bundled;

/// Write one of the bundled scenarios to this folder, to run as it is or to adapt
#[derive(clap::Args)]
pub(super) struct InitArgs {
    /// The scenario to write
    #[arg(default_value = "ttl-strategies")]
    name: String,

    /// List the bundled scenarios instead
    #[arg(long, conflicts_with = "name")]
    list: bool,
}

impl InitArgs {
    pub fn execute(self) -> Result<Exit, Error> {
        if self.list {
            list()?;
        } else {
            write(&self.name)?;
        }
        Ok(Exit::Done)
    }
}

fn list() -> Result<(), Error> {
    let width = bundled::all()
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or(0);
    for (name, _) in bundled::all() {
        let title = bundled::open(name)?.title();
        console::print(format!("{name:width$}  {title}\n"))?;
    }
    Ok(())
}

fn write(name: &str) -> Result<(), Error> {
    let (name, text) = bundled::find(name)?;
    let path = format!("{}.toml", bundled::stem(name));
    create(&path, text).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Error::usage(format_args!(
            "{path} already exists and was left as it is: move it, or use another folder"
        )),
        _ => Error::unfinished(format_args!("cannot write {path}: {cause}")),
    })?;
    console::print(format!("Wrote {path}. Next: stampede run {path}\n"))
}

/// Writes a new file whole, or leaves none.
fn create(path: &str, text: &str) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(text.as_bytes());
    written.or_else(|cause| fs::remove_file(path).and(Err(cause)))
}
