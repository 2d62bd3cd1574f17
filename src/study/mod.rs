//! Grids of scenarios, read from TOML files and run with checkpoints, whole or in shards.
//!
//! This module knows how to store, resume and divide work. What a replicate computes, and how replicates
//! are summarised, belongs to the study's kind: see `kinds.rs`.

mod checkpoints;
mod comparison;
mod file;
mod folder;
mod grid;
mod kinds;
mod options;
mod scenario;
mod shard;
mod slurm;
mod time_limits;
mod wallisch;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde_json::Value;

pub use comparison::{ComparisonFindings, OverallRow};
pub(crate) use file::text_of;
#[doc(hidden)]
pub use file::{BUILT_IN, built_in};
pub(crate) use folder::{is_store, is_written_in};
pub use kinds::Findings;
pub use options::{Only, Options};
pub use shard::Shard;
pub(crate) use slurm::{Shards, Submission, Submitted};
pub use time_limits::{LimitRow, TimeLimitFindings};
pub use wallisch::{Arm, ModelRow, SchemeLead, StabilityFindings, VariableRow};

use crate::error::{Message, as_key, unspelled};
use crate::replicate::{Loop, copies_in_memory, working_bytes};
use crate::{Control, Error, Progress, Result};
use checkpoints::{Checkpoints, Journal};
use file::{Header, StudyFile};
use kinds::Work;
use scenario::Layout;

/// A checked study, narrowed as asked.
pub struct Study {
    header: Header,
    notes: Vec<Message>,
    files: Vec<PathBuf>,
    layout: Layout,
    work: Work,
}

/// How much of a study, or of one shard, is on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// Replicates that earlier runs had finished.
    pub resumed: usize,
    /// Replicates that this run finished.
    pub computed: usize,
    /// Replicates in all.
    pub total: usize,
}

/// What a study found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The study's title.
    pub title: String,
    /// The seed from which each scenario's own is derived.
    pub seed: u64,
    /// Everything else that decides a replicate's result.
    pub settings: Value,
    /// The replicates behind the findings, over all scenarios.
    pub replicates_finished: usize,
    /// The replicates that were asked for.
    pub replicates_planned: usize,
    /// The results.
    #[serde(flatten)]
    pub findings: Findings,
}

impl Study {
    /// The built-in study of this name, or else the study in this file.
    pub fn load(name_or_file: &Path, options: &Options) -> Result<Self> {
        Self::parse(&text_of(name_or_file)?, name_or_file, options)
    }

    /// The study in this TOML text. `origin` names it in messages, and relative paths start at its folder.
    pub fn parse(text: &str, origin: &Path, options: &Options) -> Result<Self> {
        let build = |file: StudyFile| {
            let (layout, work) = Work::new(&file)?;
            Ok(Self { header: file.header, notes: file.notes.take(), files: file.files.take(), layout, work })
        };
        let spell = |name: &str, value: Option<&str>| {
            if options.sets(name) { unspelled(name, value) } else { as_key(name, value) }
        };
        StudyFile::new(text, origin, options).and_then(build).map_err(|error| match error {
            Error::Input(message) => Error::input(message.spelled(spell)).within(origin.display()),
            other => other,
        })
    }

    /// What was dropped or set aside in reading the study's matrices.
    pub fn notes(&self) -> &[Message] {
        &self.notes
    }

    /// The files that the study was read from.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The number of scenarios.
    pub fn scenarios(&self) -> usize {
        self.layout.scenarios.len()
    }

    /// The number of replicates over all scenarios.
    pub fn replicates(&self) -> usize {
        self.layout.scenarios.iter().map(|scenario| scenario.replicates).sum()
    }

    /// Makes the folder this study's, or checks that it already is.
    pub(crate) fn claim(&self, folder: &Path) -> Result<()> {
        folder::claim(folder, &self.identity())
    }

    /// Computes the replicates that the folder lacks, and stores each as it finishes.
    ///
    /// Any number of processes may work on one folder at once. An interruption is no error.
    pub fn run(&self, folder: &Path, shard: Option<Shard>, control: &Control) -> Result<Completion> {
        let scenarios = &self.layout.scenarios;
        let shapes = scenarios.iter().map(|scenario| scenario.shape);
        let (n, p) = shapes.max_by_key(|&(n, p)| working_bytes(n, p)).unwrap_or_default();
        let (at_once, silent) = (copies_in_memory(n, p)?, control.silent());
        self.claim(folder)?;
        let (missing, total) = self.stored(folder)?.missing(shard.unwrap_or(Shard::WHOLE));
        let (journal, computed) =
            (Journal::new(folder, folder::fingerprint(&self.identity())), AtomicUsize::new(0));
        let report = |done| control.report(Progress { unit: "replicates", done, total: missing.len() });
        let compute = |index: usize, control: &Control| {
            let (scenario, replicate) = (missing[index].0 as usize, missing[index].1 as usize);
            let record = self.work.run(scenario, replicate, control)?;
            // Stored here and not in the fold, where it would wait for every earlier replicate.
            if !control.is_interrupted() {
                journal.append(&scenarios[scenario], replicate, &record)?;
                report(computed.fetch_add(1, Ordering::Relaxed) + 1);
            }
            Ok(())
        };
        report(0);
        let replicates = Loop::new("replicates", &silent).at_once(at_once);
        let tally = replicates.run(missing.len(), compute, |_, ()| Ok(()))?;
        journal.close()?;
        let completion =
            Completion { resumed: total - missing.len(), computed: computed.into_inner(), total };
        tally.first_failure.map_or(Ok(completion), Err)
    }

    /// Summarises the replicates that the folder holds.
    pub fn summarise(&self, folder: &Path) -> Result<Summary> {
        let stored = self.stored(folder)?;
        if stored.count() == 0 {
            return Err(Error::input(format!("{} holds no finished replicate", folder.display())));
        }
        Ok(Summary {
            title: self.header.title.clone(),
            seed: self.header.seed,
            settings: self.layout.settings.clone(),
            replicates_finished: stored.count(),
            replicates_planned: self.replicates(),
            findings: self.work.summarise(&stored)?,
        })
    }

    /// Gives `visit` the stored results as tidy rows, in order: JSON objects with the same plain fields.
    pub(crate) fn each_record(&self, folder: &Path, visit: impl FnMut(Value) -> Result<()>) -> Result<()> {
        self.work.each_row(&self.stored(folder)?, visit)
    }

    fn stored(&self, folder: &Path) -> Result<Checkpoints<'_>> {
        let owner = folder::check(folder, &self.identity())?;
        Checkpoints::read(folder, &self.layout.scenarios, owner)
    }

    fn identity(&self) -> Value {
        let Header { kind, seed, .. } = &self.header;
        serde_json::json!({ "kind": kind, "seed": seed, "settings": self.layout.settings })
    }
}
