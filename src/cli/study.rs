//! `bestsub study`.

use std::path::{Path, PathBuf};

use clap::ValueHint;

use super::design_flags::read_matrix;
use super::external_flags::ExternalFlags;
use super::flags::Flags;
use super::flags::Limits;
use super::output::Format;
use super::{Session, as_flag};
use crate::data::ReadOptions;
use crate::error::require_all;
use crate::method::Procedure;
use crate::report::{Pace, Report, check_output, resolve, save_study, write_json};
use crate::study::{Completion, Only, Options, Shard, Shards, Study, Submission, Submitted, is_written_in};
use crate::wording::counted;
use crate::{Error, Result};

/// Run a grid of scenarios, with checkpoints: the same command resumes a stopped study
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bestsub study hanke2023 --only n=1000,snr=0.42 --replicates 5 --out hanke
  bestsub study hanke2023 --print > mine.toml
  bestsub study mine.toml --out mine --slurm 20 --sbatch=--time=1:00:00")]
pub struct Arguments {
    /// A TOML file, or hanke2023, hanke2023-semisynthetic, hanke2023-time-limits, hastie2020 or wallisch2021
    #[arg(value_name = "NAME|FILE.toml", value_hint = ValueHint::FilePath)]
    study: PathBuf,
    /// The folder for checkpoints and results
    #[arg(long, short, value_name = "DIR", required_unless_present = "print", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// Print the study's file, to read or edit, and run nothing
    #[arg(long, conflicts_with_all = ["out", "replicates", "only", "seed", "matrix"])]
    print: bool,
    /// The replicates of each scenario, in place of the study's own number
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    replicates: Option<usize>,
    /// Keep only some scenarios, as in n=1000,snr=0.42,1.22
    #[arg(long, value_name = "FIELD=VALUE,...")]
    only: Option<Only>,
    /// Another seed than the study's own
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Your own predictors for a semi-synthetic study, with samples in rows
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
    /// The form of the summary on standard output
    #[arg(long, default_value = "table")]
    format: Format,
    /// Also write the report here
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    external: ExternalFlags,
    #[command(flatten)]
    parts: PartFlags,
    #[command(flatten)]
    limits: Flags<Procedure, Limits>,
    #[command(flatten)]
    reading: Flags<ReadOptions>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Several machines")]
struct PartFlags {
    /// Run one of N parts; the command without --shard then finishes what is missing and summarises
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Submit N shards as a Slurm job array, each with --threads CPUs, and a job that summarises them;
    /// 20%5 runs five at a time
    #[arg(long, value_name = "N[%LIMIT]")]
    slurm: Option<Shards>,
    /// An option for sbatch, as in --sbatch=--partition=short; repeat for more
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Marks the jobs that --slurm submits, which repeat its command line.
    #[arg(long, hide = true)]
    submitted: bool,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        let Some(folder) = &self.out else {
            let text = crate::study::text_of(&self.study)?;
            return session.print(|out| out.write_all(text.as_bytes()));
        };
        let study = self.load(session)?;
        study.claim(folder)?;
        self.check_paths(&study, folder)?;
        match self.parts.slurm.filter(|_| !self.parts.submitted) {
            Some(shards) => self.submit(&study, folder, shards, session),
            None => self.compute(&study, folder, session),
        }
    }

    /// Neither an input nor the second report may be among the files that the study writes.
    fn check_paths(&self, study: &Study, folder: &Path) -> Result<()> {
        let inputs: Vec<&Path> = study.files().iter().chain(&self.matrix).map(PathBuf::as_path).collect();
        let report =
            self.report.as_deref().filter(|report| resolve(report) != resolve(&folder.join("report.html")));
        match inputs.iter().chain(&report).find(|path| is_written_in(&resolve(folder), &resolve(path))) {
            Some(path) => Err(Error::input(format!("cannot use {}: the study writes there", path.display()))),
            None => report.map_or(Ok(()), |report| check_output(report, &inputs)),
        }
    }

    fn load(&self, session: &Session) -> Result<Study> {
        self.limits.0.check()?;
        let Procedure { time_limit, time_limit_per_k, work_limit, .. } = self.limits.0;
        let options = Options {
            replicates: self.replicates,
            only: self.only.clone().unwrap_or_default(),
            seed: self.seed,
            time_limit,
            time_limit_per_k,
            work_limit,
            own_methods: self.external.added_to(&[])?,
            matrix: read_matrix(self.matrix.as_deref(), &self.reading.0, session)?,
        };
        let study = Study::load(&self.study, &options)?;
        study.notes().iter().for_each(|note| session.note(note));
        Ok(study)
    }

    fn compute(&self, study: &Study, folder: &Path, session: &Session) -> Result<()> {
        let hint = |_: &Error| session.note("finished replicates are kept, and the same command resumes");
        let Completion { resumed, computed, total } =
            study.run(folder, self.parts.shard, session.control(Pace::of_study())).inspect_err(hint)?;
        let part = self.parts.shard.map(|shard| format!("shard {shard}: ")).unwrap_or_default();
        let done = resumed + computed;
        session.note(format!("{part}replicates stored: {done} of {total}, {resumed} from earlier runs"));
        if done < total {
            hint(&Error::Interrupted);
        }
        if self.parts.shard.is_some() || done == 0 {
            return Ok(());
        }
        let summary = study.summarise(folder)?;
        // A part of a study is shown, but never saved where it could pass for the whole.
        if done == total {
            save_study(study, &summary, folder).inspect_err(hint)?;
            self.report.iter().try_for_each(|path| summary.page().spelled(as_flag).save_html(path))?;
            session.note(format!("wrote summary.csv, records.csv and report.html in {}", folder.display()));
        }
        session.print(|out| self.format.write(out, &summary))
    }

    fn submit(&self, study: &Study, folder: &Path, shards: Shards, session: &Session) -> Result<()> {
        let (count, limit) = (shards.count(), study.replicates());
        let too_many = format!("--slurm {count} is too many: the limit is the study's {limit} replicates");
        let is_piped = self.matrix.as_deref() == Some(Path::new("-"));
        require_all([
            (self.parts.shard.is_none(), "--slurm submits every shard, so it cannot go with --shard"),
            (!is_piped, "Slurm's jobs cannot read standard input: give --matrix a file"),
            (count <= limit, &too_many),
        ])?;
        let cpus = session.threads().map(|threads| format!("--cpus-per-task={threads}"));
        let submitted = Submission {
            folder,
            shards,
            command: session.command_line().iter().cloned().chain(["--submitted".into()]).collect(),
            sbatch_options: cpus.into_iter().chain(self.parts.sbatch.clone()).collect(),
        }
        .submit()?;
        let (Submitted { array_job, summary_job }, shards) = (&submitted, counted(count, "shard"));
        session.print(|out| match self.format {
            Format::Json => write_json(out, &submitted),
            _ => writeln!(
                out,
                "Submitted {shards} as job {array_job}, and their summary as job {summary_job}."
            ),
        })
    }
}
