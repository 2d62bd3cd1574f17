//! A study as a Slurm job array, with a job that waits for the array and summarises.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use crate::error::option;
use crate::{Error, Result};

/// The command reaches the script as arguments, so no path or setting ever passes through a shell's parser.
const SCRIPT: &str = r#"#!/bin/sh
# Usage: sbatch [--array=1-SHARDS] job.sh SHARDS COMMAND...
# SHARDS is 0 for the job that finishes what is missing and summarises.
shards=$1
shift
# The job is one process, so every core that it has on its node is for that process.
export RAYON_NUM_THREADS="${SLURM_CPUS_ON_NODE:-${SLURM_CPUS_PER_TASK:-1}}"
if [ "$shards" -gt 0 ]; then
    set -- "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards"
fi
exec "$@"
"#;

/// A number of shards, and how many of them may run at a time: `20` or `20%5`.
#[derive(Clone, Copy, Debug)]
pub struct Shards(NonZeroUsize, Option<NonZeroUsize>);

impl Shards {
    pub fn count(self) -> usize {
        self.0.get()
    }
}

impl FromStr for Shards {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.split_once('%') {
            Some((count, limit)) => Self(count.parse()?, Some(limit.parse()?)),
            None => Self(text.parse()?, None),
        })
    }
}

/// The jobs to submit for one study.
#[derive(Clone, Debug)]
pub struct Submission<'a> {
    /// The study's folder, which every node must see. The jobs' logs go into its `slurm/`.
    pub folder: &'a Path,
    pub shards: Shards,
    /// The program and arguments that run the whole study.
    pub command: Vec<OsString>,
    /// Options for `sbatch`, such as `--time=1:00:00`.
    pub sbatch_options: Vec<String>,
}

/// Slurm's identifiers for the jobs.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Submitted {
    pub array_job: String,
    pub summary_job: String,
}

impl Submission<'_> {
    /// Submits both jobs. The second runs however the shards end, and computes what they left undone.
    pub fn submit(&self) -> Result<Submitted> {
        let (array, options) = self.array_and_other_options()?;
        let logs = self.folder.join("slurm");
        std::fs::create_dir_all(&logs)
            .and_then(|()| std::fs::write(logs.join("job.sh"), SCRIPT))
            .map_err(|source| Error::Io { path: logs.clone(), source })?;
        let array_job =
            self.sbatch("shard-%A-%a", &options, format!("--array={array}"), self.shards.count())?;
        let summary_job = self
            .sbatch("summary-%j", &options, format!("--dependency=afterany:{array_job}"), 0)
            .map_err(|error| {
                Error::Failed(format!(
                    "the shards run as job {array_job}, but nothing will summarise them: {error}"
                ))
            })?;
        Ok(Submitted { array_job, summary_job })
    }

    /// The user's own `--array` is for the shards alone, and may choose among them.
    fn array_and_other_options(&self) -> Result<(String, Vec<&str>)> {
        let (mut array, mut others) = (format!("1-{}", self.shards.count()), Vec::new());
        let mut options = self.sbatch_options.iter();
        while let Some(option) = options.next() {
            match option.strip_prefix("--array").or(option.strip_prefix("-a")) {
                Some("") => array = options.next().cloned().unwrap_or_default(),
                Some(tasks) => array = tasks.trim_start_matches(['=', ' ']).into(),
                None => others.push(option.as_str()),
            }
        }
        // The syntax is FIRST-LAST:STEP,...%LIMIT.
        let ranges = array.split('%').take(1).flat_map(|tasks| tasks.split(','));
        let mut ends = ranges.flat_map(|range| range.split(':').take(1)).flat_map(|range| range.split('-'));
        if !ends.all(|end| end.parse().is_ok_and(|end| (1..=self.shards.count()).contains(&end))) {
            return Err(Error::input(format!(
                "the array {array} must lie within the shards 1-{}",
                self.shards.count()
            )));
        }
        let limit = self.shards.1.filter(|_| !array.contains('%')).map(|limit| format!("%{limit}"));
        Ok((array + &limit.unwrap_or_default(), others))
    }

    fn sbatch(&self, log_name: &str, options: &[&str], role: String, shards: usize) -> Result<String> {
        let logs = self.folder.join("slurm");
        let log = format!("--output={}/{log_name}.log", logs.to_string_lossy().replace('%', "%%"));
        let mut sbatch = Command::new("sbatch");
        sbatch
            .env_remove("SBATCH_ARRAY_INX")
            .args(["--parsable", "--job-name=bestsub", &log])
            .args(options)
            .arg(role);
        sbatch.arg("--").arg(logs.join("job.sh")).arg(shards.to_string()).args(&self.command);
        let output = sbatch.output().map_err(|error| {
            Error::input(format!(
                "cannot run sbatch: {error}. Without Slurm, run the parts with {}",
                option("shard")
            ))
        })?;
        let [answer, complaint] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        if !output.status.success() {
            return Err(Error::Failed(format!("sbatch failed: {}", complaint.trim())));
        }
        // The answer is `ID` or `ID;CLUSTER`, but sites wrap sbatch in scripts that say more, or drop --parsable.
        let ids = answer
            .lines()
            .filter_map(|line| line.trim().trim_start_matches("Submitted batch job ").split(';').next());
        let job = ids.rev().find(|id| id.parse::<u64>().is_ok());
        job.map(Into::into)
            .ok_or_else(|| Error::Failed(format!("sbatch gave no job id, so see squeue: {}", answer.trim())))
    }
}
