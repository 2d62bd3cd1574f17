//! Finished replicates on disk.
//!
//! Each run appends to a file of its own in `checkpoints/`, so runs need no locks and nothing is ever
//! rewritten. A line is a CRC-32 in eight hexadecimal digits, a space, and the JSON array
//! `[scenario, replicate, record, study]`, the last being the fingerprint of the study's settings. A line that a
//! crash or a full disk cut short fails its checksum, and that replicate is simply computed again.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::scenario::Scenario;
use super::shard::Shard;
use crate::{Error, Result};

pub(super) const FOLDER: &str = "checkpoints";
/// A written line outlives the process at once. To outlive a power cut it must be synced, which is slow.
const SYNC_INTERVAL: Duration = Duration::from_secs(2);
const ABSENT: u64 = u64::MAX;

/// The study whose checkpoints a folder holds.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub fingerprint: u64,
    /// Whether the folder was begun in format version 1, whose lines have no fingerprint.
    pub takes_unmarked: bool,
}

#[derive(Deserialize)]
struct Entry<T>(String, usize, T, #[serde(default)] Option<u64>);

/// The file of one run, made when there is first something to store.
pub(super) struct Journal {
    folder: PathBuf,
    fingerprint: u64,
    /// With the time of its last sync.
    file: Mutex<Option<(File, Instant)>>,
}

impl Journal {
    pub fn new(study_folder: &Path, fingerprint: u64) -> Self {
        Self { folder: study_folder.join(FOLDER), fingerprint, file: Mutex::new(None) }
    }

    pub fn append(&self, scenario: &Scenario, replicate: usize, record: &Value) -> Result<()> {
        let append = || {
            let entry = serde_json::to_string(&(&scenario.key, replicate, record, self.fingerprint))?;
            let line = format!("{} {entry}\n", checksum(entry.as_bytes()));
            let mut open = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            let (file, synced) = match &mut *open {
                Some(open) => open,
                None => open.insert((self.create()?, Instant::now())),
            };
            file.write_all(line.as_bytes())?;
            if synced.elapsed() >= SYNC_INTERVAL {
                file.sync_data()?;
                *synced = Instant::now();
            }
            Ok(())
        };
        append().map_err(|source| failure(&self.folder, source))
    }

    pub fn close(self) -> Result<()> {
        let open = self.file.into_inner().unwrap_or_else(PoisonError::into_inner);
        open.map_or(Ok(()), |(file, _)| file.sync_data()).map_err(|source| failure(&self.folder, source))
    }

    fn create(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let mut names = tempfile::Builder::new();
        let file = names
            .prefix("run-")
            .rand_bytes(12)
            .suffix(".log")
            .make_in(&self.folder, |path| File::create_new(path))?;
        file.keep().map(|(file, _)| file).map_err(|failure| failure.error)
    }
}

/// Where each stored replicate of a study's scenarios lies. The records themselves stay on disk.
pub(super) struct Checkpoints<'a> {
    scenarios: &'a [Scenario],
    /// Each with the offset of its start, as though the files were laid end to end.
    files: Vec<(PathBuf, u64)>,
    /// By scenario and replicate.
    offsets: Vec<Vec<u64>>,
}

impl<'a> Checkpoints<'a> {
    pub fn read(study_folder: &Path, scenarios: &'a [Scenario], owner: Owner) -> Result<Self> {
        let folder = study_folder.join(FOLDER);
        let offsets = scenarios.iter().map(|scenario| vec![ABSENT; scenario.replicates]).collect();
        let mut stored = Self { scenarios, files: Vec::new(), offsets };
        let places =
            scenarios.iter().enumerate().map(|(place, scenario)| (scenario.key.as_str(), place)).collect();
        let mut offset = 0;
        for path in journals(&folder).map_err(|source| failure(&folder, source))? {
            stored.files.push((path.clone(), offset));
            stored.index(&path, &places, &mut offset, owner)?;
        }
        Ok(stored)
    }

    fn index(
        &mut self,
        path: &Path,
        places: &HashMap<&str, usize>,
        offset: &mut u64,
        owner: Owner,
    ) -> Result<()> {
        for line in BufReader::new(File::open(path).map_err(|source| failure(path, source))?).split(b'\n') {
            let line = line.map_err(|source| failure(path, source))?;
            if let Some(Ok(Entry(key, replicate, IgnoredAny, study))) = parse(&line) {
                owner.check(study, path)?;
                if let Some(slot) =
                    places.get(key.as_str()).and_then(|&at| self.offsets[at].get_mut(replicate))
                {
                    *slot = (*offset).min(*slot);
                }
            }
            *offset += line.len() as u64 + 1;
        }
        Ok(())
    }

    /// The number of stored replicates.
    pub fn count(&self) -> usize {
        self.offsets.iter().flatten().filter(|&&offset| offset != ABSENT).count()
    }

    /// The scenario and replicate of all that the shard lacks, and the size of the shard.
    ///
    /// Every scenario's first replicate comes before any second one. Scenarios differ widely in cost, so only
    /// in this order does the time so far tell the time left, and a stopped study covers its whole grid.
    pub fn missing(&self, shard: Shard) -> (Vec<(u32, u32)>, usize) {
        let all =
            self.scenarios.iter().enumerate().flat_map(|(place, scenario)| {
                (0..scenario.replicates).map(move |replicate| (place, replicate))
            });
        let own = all.enumerate().filter(|(place, _)| shard.holds(*place)).map(|(_, unit)| unit);
        let absent = own.clone().filter(|&(scenario, replicate)| self.offsets[scenario][replicate] == ABSENT);
        let mut missing: Vec<_> =
            absent.map(|(scenario, replicate)| (scenario as u32, replicate as u32)).collect();
        missing.sort_unstable_by_key(|&(scenario, replicate)| (replicate, scenario));
        (missing, own.count())
    }

    /// Gives `visit` the `rows` of each record, which is told its scenario and its replicate, counted from 1.
    pub fn each_row<T: DeserializeOwned>(
        &self,
        mut visit: impl FnMut(Value) -> Result<()>,
        rows: impl Fn(usize, usize, T) -> Vec<Value>,
    ) -> Result<()> {
        for scenario in 0..self.scenarios.len() {
            for entry in self.records(scenario) {
                let (replicate, record) = entry?;
                rows(scenario, replicate + 1, record).into_iter().try_for_each(&mut visit)?;
            }
        }
        Ok(())
    }

    /// The stored records of a scenario, each with its replicate, in order.
    pub fn records<T: DeserializeOwned>(&self, scenario: usize) -> impl Iterator<Item = Result<(usize, T)>> {
        self.offsets[scenario].iter().filter(|&&offset| offset != ABSENT).map(|&offset| {
            let (path, start) = &self.files[self.files.partition_point(|file| file.1 <= offset) - 1];
            record_at(path, offset - start).map_err(|source| failure(path, source))
        })
    }
}

impl Owner {
    fn check(self, study: Option<u64>, path: &Path) -> Result<()> {
        let whose = match study {
            Some(study) if study != self.fingerprint => "a different study",
            None if !self.takes_unmarked => "bestsub 0.1.0, which resume only beside their own study.json",
            _ => return Ok(()),
        };
        Err(Error::input(format!(
            "{} holds checkpoints of {whose}: move it out of the folder",
            path.display()
        )))
    }
}

fn journals(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    paths.sort();
    Ok(paths)
}

fn record_at<T: DeserializeOwned>(path: &Path, offset: u64) -> io::Result<(usize, T)> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let line = BufReader::new(file).split(b'\n').next().transpose()?.unwrap_or_default();
    let Entry(_, replicate, record, _) =
        parse(&line).ok_or_else(|| io::Error::other("it changed while it was read"))??;
    Ok((replicate, record))
}

/// The entry of a line, unless the line is damaged.
fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<serde_json::Result<Entry<T>>> {
    let (sum, entry) = (line.get(..8)?, line.get(9..)?);
    (sum == checksum(entry).as_bytes()).then(|| serde_json::from_slice(entry))
}

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x}", crc.sum())
}

fn failure(path: &Path, source: io::Error) -> Error {
    Error::Io { path: path.into(), source }
}
