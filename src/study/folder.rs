//! The manifest that ties a folder to one study.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::checkpoints::{self, Owner};
use crate::replicate::derive_seed;
use crate::{Error, Result};

/// In version 1, checkpoints did not name their study.
const FORMAT_VERSION: u32 = 2;
const MANIFEST: &str = "study.json";
/// What a study writes, and so must not find in a folder that is not yet its own.
const WRITTEN: [&str; 9] = [
    checkpoints::FOLDER,
    "summary.csv",
    "summary.json",
    "by_k.csv",
    "by_variable.csv",
    "records.csv",
    "report.html",
    "figures",
    "slurm",
];

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    /// The release that began the study.
    version: String,
    study: Value,
}

/// Whether a study in this folder writes this file. Both paths are resolved.
pub(crate) fn is_written_in(folder: &Path, path: &Path) -> bool {
    // Some file systems ignore case.
    let first = path.strip_prefix(folder).ok().and_then(|inside| inside.iter().next());
    first.is_some_and(|first| WRITTEN.iter().chain([&MANIFEST]).any(|name| first.eq_ignore_ascii_case(name)))
}

/// Whether this resolved path is the manifest of any study, or among its checkpoints.
pub(crate) fn is_store(path: &Path) -> bool {
    let is_in =
        |folder: &Path| path == folder.join(MANIFEST) || path.starts_with(folder.join(checkpoints::FOLDER));
    path.ancestors().any(|folder| is_in(folder) && read(folder).is_ok())
}

/// A hash of the settings, on which neither their order nor those that are null have any effect.
pub(super) fn fingerprint(identity: &Value) -> u64 {
    let sum = |parts: &mut dyn Iterator<Item = (String, &Value)>| {
        let given = parts.filter(|part| !part.1.is_null());
        given.fold(0, |sum, (name, value)| sum ^ derive_seed(fingerprint(value), &name, 0))
    };
    match identity {
        Value::Object(fields) => sum(&mut fields.iter().map(|(name, value)| (name.clone(), value))),
        Value::Array(items) => {
            sum(&mut items.iter().enumerate().map(|(place, item)| (place.to_string(), item)))
        }
        value => derive_seed(0, &value.to_string(), 0),
    }
}

pub(super) fn claim(folder: &Path, identity: &Value) -> Result<()> {
    let refuse = |why: String| Error::input(format!("cannot use the folder {}: {why}", folder.display()));
    fs::create_dir_all(folder).map_err(|error| refuse(error.to_string()))?;
    // Looked for before the manifest, which a shard that starts alongside writes before any of these.
    let foreign = WRITTEN.iter().find(|name| folder.join(name).exists());
    if !folder.join(MANIFEST).exists() {
        if let Some(name) = foreign {
            return Err(refuse(format!("it holds {name} but no {MANIFEST}, so it is not a study's")));
        }
        create(folder, identity).or_else(|source| match source.kind() {
            ErrorKind::AlreadyExists => Ok(()),
            ErrorKind::StorageFull => Err(Error::Io { path: folder.into(), source }),
            _ => Err(refuse(source.to_string())),
        })?;
    }
    check(folder, identity).map(drop)
}

/// Of several processes that start at once, exactly one writes the manifest, and it appears whole.
fn create(folder: &Path, identity: &Value) -> io::Result<()> {
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let manifest = Manifest { format_version: FORMAT_VERSION, version, study: identity.clone() };
    let draft =
        tempfile::Builder::new().prefix(".bestsub-").make_in(folder, |path| File::create_new(path))?;
    fs::write(draft.path(), serde_json::to_string_pretty(&manifest)? + "\n")?;
    draft.as_file().sync_data()?;
    draft.persist_noclobber(folder.join(MANIFEST)).map(drop).map_err(io::Error::from)
}

fn read(folder: &Path) -> io::Result<Manifest> {
    Ok(serde_json::from_reader(io::BufReader::new(File::open(folder.join(MANIFEST))?))?)
}

/// Refuses another study's folder, and says which checkpoints this one may hold.
pub(super) fn check(folder: &Path, identity: &Value) -> Result<Owner> {
    let path = folder.join(MANIFEST);
    let manifest =
        read(folder).map_err(|error| Error::input(format!("cannot read {}: {error}", path.display())))?;
    let owner = Owner { fingerprint: fingerprint(identity), takes_unmarked: manifest.format_version == 1 };
    if manifest.format_version > FORMAT_VERSION {
        let (folder, version) = (folder.display(), manifest.version);
        return Err(Error::input(format!("{folder} was written by the newer bestsub {version}: upgrade")));
    }
    difference("study", &manifest.study, identity).map_or(Ok(owner), |difference| {
        let folder = folder.display();
        Err(Error::input(format!("{folder} belongs to a different study ({difference}): use another folder")))
    })
}

/// The first setting that differs. One that the folder lacks came with a later release, and counts as null.
fn difference(name: &str, stored: &Value, current: &Value) -> Option<String> {
    match (stored, current) {
        (Value::Object(there), Value::Object(here)) => {
            there.keys().chain(here.keys()).find_map(|name| difference(name, &stored[name], &current[name]))
        }
        (Value::Array(stored), Value::Array(current)) if stored.len() == current.len() => {
            stored.iter().zip(current).find_map(|(stored, current)| difference(name, stored, current))
        }
        _ if stored == current => None,
        _ if stored.to_string().len().max(current.to_string().len()) > 60 => Some(format!("in its {name}")),
        _ => Some(format!("{name} is {stored} there and {current} here")),
    }
}
