//! A study as a Slurm job array, with a job that waits for the array and summarises.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::{Error, Result};

/// The command reaches the script as arguments, so no path or setting ever passes through a shell's parser.
const SCRIPT: &str = r#"#!/bin/sh
# Usage: sbatch [--array=1-SHARDS] job.sh SHARDS COMMAND...
# SHARDS is 0 for the job that finishes what is missing and summarises.
shards=$1
shift
export RAYON_NUM_THREADS="${SLURM_CPUS_PER_TASK:-1}"
if [ "$shards" -gt 0 ]; then
    set -- "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards"
fi
exec "$@"
"#;

/// The jobs to submit for one study.
#[derive(Clone, Debug)]
pub struct Submission<'a> {
    /// The study's folder, which every node must see. The jobs' logs go into its `slurm/`.
    pub folder: &'a Path,
    /// The number of shards.
    pub shards: usize,
    /// The program and arguments that run the whole study.
    pub command: Vec<OsString>,
    /// Options for `sbatch`, such as `--time=1:00:00`.
    pub sbatch_options: Vec<String>,
}

/// Slurm's identifiers for the jobs.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Submitted {
    /// The array of shards.
    pub array_job: String,
    /// The job that summarises.
    pub summary_job: String,
}

impl Submission<'_> {
    /// Submits both jobs. The second runs however the shards end, and computes what they left undone.
    pub fn submit(&self) -> Result<Submitted> {
        let logs = self.folder.join("slurm");
        std::fs::create_dir_all(&logs)
            .and_then(|()| std::fs::write(logs.join("job.sh"), SCRIPT))
            .map_err(|source| Error::Io { path: logs.clone(), source })?;
        let array_job =
            self.sbatch(&logs, "shard-%A-%a", format!("--array=1-{}", self.shards), self.shards)?;
        let summary_job = self
            .sbatch(&logs, "summary-%j", format!("--dependency=afterany:{array_job}"), 0)
            .map_err(|error| {
            Error::Failed(format!(
                "the shards run as job {array_job}, but nothing will summarise them: {error}"
            ))
        })?;
        Ok(Submitted { array_job, summary_job })
    }

    fn sbatch(&self, logs: &Path, log_name: &str, role: String, shards: usize) -> Result<String> {
        let log = format!("--output={}/{log_name}.log", logs.to_string_lossy().replace('%', "%%"));
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--parsable", "--job-name=bestsub", &log]).args(&self.sbatch_options).arg(role);
        sbatch.arg("--").arg(logs.join("job.sh")).arg(shards.to_string()).args(&self.command);
        let output = sbatch.output().map_err(|error| {
            Error::input(format!("cannot run sbatch: {error}. Without Slurm, run the parts with --shard"))
        })?;
        // The answer is `ID` or `ID;CLUSTER`.
        let answer = String::from_utf8_lossy(&output.stdout);
        match answer.trim().split(';').next() {
            Some(job) if output.status.success() && !job.is_empty() => Ok(job.to_owned()),
            _ => Err(Error::Failed(format!(
                "sbatch failed: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            ))),
        }
    }
}
