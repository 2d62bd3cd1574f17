//! Output files that are either complete or untouched.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Refuses an output path that cannot be written, or that names one of the `taken` files.
pub fn check_output(path: &Path, taken: &[&Path]) -> Result<()> {
    let refuse = |why: &str| Err(Error::input(format!("cannot write {}: {why}", path.display())));
    if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
        return refuse("it is a folder");
    }
    if path == Path::new("-") {
        return refuse("this output needs the name of a file");
    }
    if is_stream(path) {
        return Ok(());
    }
    let target = resolve(path);
    let is_taken = |other: &&Path| match other.to_str() {
        // The input of `bestsub fit - < data.csv` is a file too.
        Some("-") => resolve(Path::new("/dev/stdin")) == target,
        _ => resolve(other) == target,
    };
    if taken.iter().any(is_taken) {
        return refuse("this command already reads or writes that file");
    }
    if !folder_of(&target).is_dir() {
        return refuse("its folder does not exist");
    }
    match fs::metadata(&target) {
        Ok(file) if file.permissions().readonly() => refuse("it is read-only"),
        Err(error) if error.kind() != io::ErrorKind::NotFound => refuse(&error.kind().to_string()),
        _ => draft_beside(&target).map(drop).or_else(|error| refuse(&error.kind().to_string())),
    }
}

/// Writes a file under a temporary name, and gives it its own name only once it is complete and on disk.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    let attempt = || {
        if is_stream(path) {
            return fill(&File::options().append(true).open(path)?);
        }
        let target = resolve(path);
        let draft = draft_beside(&target)?;
        if let Ok(earlier) = fs::metadata(&target) {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        fill(draft.as_file())?;
        draft.as_file().sync_data()?;
        draft.persist(target).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|source| Error::Io { path: path.into(), source })
}

/// Whether the path is a device or a pipe, which must be written in place.
fn is_stream(path: &Path) -> bool {
    path == Path::new("/dev/stdout") || fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// The path with its links followed, whether or not the file exists yet.
fn resolve(path: &Path) -> PathBuf {
    let in_real_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    // An ordinary new file, since temporary files are private by default.
    tempfile::Builder::new().prefix(".bestsub-").make_in(folder_of(target), |path| File::create_new(path))
}
