//! Replaces a set of files whole: all are staged beside their places before any is renamed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

static WRITING: Mutex<()> = Mutex::new(());

/// Waits until no set is half written, and keeps it so while the guard lives. A process that exits
/// with the guard in hand leaves no staged file behind.
pub(crate) fn pause_writing() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub(crate) struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// Files to write, and files to remove.
#[derive(Debug, Default)]
pub(crate) struct FileSet(Vec<(PathBuf, Option<Vec<u8>>)>);

impl FileSet {
    pub fn add(&mut self, path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) {
        self.add_or_remove(path, Some(content));
    }

    /// With no content, removes the file that an earlier run may have left to mislead.
    pub fn add_or_remove(&mut self, path: impl Into<PathBuf>, content: Option<impl Into<Vec<u8>>>) {
        self.0.push((path.into(), content.map(Into::into)));
    }

    pub fn add_folder(&mut self, folder: &Path, files: FileSet) {
        let files = files.0.into_iter();
        self.0
            .extend(files.map(|(name, content)| (folder.join(name), content)));
    }

    pub fn write(self) -> Result<(), WriteError> {
        let _writing = pause_writing();
        let mut steps = Vec::new();
        for (path, content) in &self.0 {
            steps.push((path, prepare(path, content.as_deref()).map_err(at(path))?));
        }
        steps
            .into_iter()
            .try_for_each(|(path, step)| step.finish(path).map_err(at(path)))
    }
}

/// Fails as writing to `path` would, as far as that can be told without touching what is there.
pub(crate) fn check_writable(path: &Path) -> Result<(), WriteError> {
    let _writing = pause_writing();
    match path.symlink_metadata() {
        _ if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => Ok(()),
        _ => stage(path, &[]).map(drop),
    }
    .map_err(at(path))
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
    let path = path.to_owned();
    |cause| WriteError { path, cause }
}

/// What is left to do for one file once nothing else can go wrong.
enum LastStep {
    Rename(TempPath),
    Remove,
    Nothing,
}

fn prepare(path: &Path, content: Option<&[u8]>) -> io::Result<LastStep> {
    let existing = path.symlink_metadata().ok();
    match (content, existing) {
        (None, Some(old)) if !old.is_dir() => Ok(LastStep::Remove),
        (None, _) => Ok(LastStep::Nothing),
        // A rename would replace the link or the device itself, `/dev/stdout` for one.
        (Some(content), Some(old)) if !old.is_file() => {
            fs::write(path, content).map(|()| LastStep::Nothing)
        }
        (Some(content), _) => stage(path, content).map(LastStep::Rename),
    }
}

fn stage(path: &Path, content: &[u8]) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // Opened here, since tempfile would make it readable by its owner alone.
    let mut staged = tempfile::Builder::new()
        .prefix(".stampede-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    staged.as_file_mut().write_all(content)?;
    Ok(staged.into_temp_path())
}

impl LastStep {
    fn finish(self, path: &Path) -> io::Result<()> {
        match self {
            LastStep::Rename(staged) => Ok(staged.persist(path)?),
            LastStep::Remove => fs::remove_file(path),
            LastStep::Nothing => Ok(()),
        }
    }
}
