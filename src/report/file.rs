//! Output files that are either complete or untouched.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result, study};

/// The files that are being written. An exit runs no destructor, so it must remove them itself.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Refuses an output path that cannot be written, or that names one of the `taken` files or a study's store.
pub fn check_output(path: &Path, taken: &[&Path]) -> Result<()> {
    let target = resolve(path);
    let why = match fs::metadata(&target) {
        _ if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) => {
            "it is a folder".into()
        }
        _ if path == Path::new("-") => "this output needs the name of a file".into(),
        _ if is_stream(path) => return Ok(()),
        _ if taken.iter().any(|other| resolve(other) == target) => {
            "this command already reads or writes that file".into()
        }
        _ if study::is_store(&target) => "a study keeps its work there".into(),
        _ if !folder_of(&target).is_dir() => "its folder does not exist".into(),
        Ok(file) if file.permissions().readonly() => "it is read-only".into(),
        Err(error) if error.kind() != io::ErrorKind::NotFound => error.kind().to_string(),
        _ => match tempfile::tempfile_in(folder_of(&target)) {
            Ok(_) => return Ok(()),
            Err(error) => error.kind().to_string(),
        },
    };
    Err(Error::input(format!("cannot write {}: {why}", path.display())))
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
        let draft = draft_in(folder_of(&target))?;
        if let Ok(earlier) = fs::metadata(&target) {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        fill(draft.as_file())?;
        draft.as_file().sync_data()?;
        Ok(draft.persist(target).map(drop)?)
    };
    attempt().map_err(|source| Error::Io { path: path.into(), source })
}

/// Ends the process at once, and leaves no unfinished file behind.
pub(crate) fn exit_without_drafts(status: i32) -> ! {
    let drafts = drafts();
    drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
    std::process::exit(status)
}

/// The path with its links followed, whether or not the file exists yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    // The input of `bestsub fit - < data.csv` is a file too.
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    let in_real_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// Whether the path is a device or a pipe, which must be written in place.
fn is_stream(path: &Path) -> bool {
    path == Path::new("/dev/stdout") || fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut drafts = drafts();
    // An ordinary new file, since temporary files are private by default.
    let draft =
        tempfile::Builder::new().prefix(".bestsub-").make_in(folder, |path| File::create_new(path))?;
    drafts.retain(|earlier| earlier.exists());
    drafts.push(draft.path().into());
    Ok(draft)
}
