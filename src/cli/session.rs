//! What surrounds every command: threads, Ctrl-C, progress and the two standard streams.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::embedding::Watch;
use crate::error::Message;
use crate::replicate::thread_pool;
use crate::report::{Pace, exit_without_drafts, printable};
use crate::{Control, Error, Progress, Result};

/// The exit status after Ctrl-C.
pub const INTERRUPTED: u8 = 130;

/// The work that Ctrl-C stops. A process has one handler, but may run several commands in turn.
static RUNNING: Mutex<Option<Control>> = Mutex::new(None);

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct SessionFlags {
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Show no progress and no notes
    #[arg(long, short, global = true)]
    quiet: bool,
}

impl SessionFlags {
    /// Runs a command on its threads. After Ctrl-C the result is an interruption, whatever was printed.
    pub fn run(
        self,
        command_line: Vec<OsString>,
        command: impl FnOnce(&Session) -> Result<()> + Send,
    ) -> Result<()> {
        static HANDLER: Once = Once::new();
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = None;
        // Without a handler Ctrl-C still ends the program.
        HANDLER.call_once(|| drop(ctrlc::set_handler(interrupt)));
        let session = Session::new(&self, command_line);
        let result = match self.threads {
            None => command(&session),
            Some(threads) => thread_pool(threads.get())?.install(|| command(&session)),
        };
        session.bar.finish_and_clear();
        result.and(if session.watch.control.is_interrupted() { Err(Error::Interrupted) } else { Ok(()) })
    }
}

/// A command's line to its user.
pub struct Session {
    watch: Arc<Watch>,
    bar: ProgressBar,
    quiet: bool,
    threads: Option<NonZeroUsize>,
    command_line: Vec<OsString>,
}

impl Session {
    fn new(&SessionFlags { quiet, threads }: &SessionFlags, command_line: Vec<OsString>) -> Self {
        Self { watch: Arc::default(), bar: ProgressBar::hidden(), quiet, threads, command_line }
    }

    /// The number of threads, if the user gave one.
    pub fn threads(&self) -> Option<NonZeroUsize> {
        self.threads
    }

    /// The program and its arguments.
    pub fn command_line(&self) -> &[OsString] {
        &self.command_line
    }

    /// The control to hand to the library. From here on Ctrl-C asks the work for what it has, and a second
    /// one ends the program, so call this once the input is read.
    pub fn control(&self, pace: Pace) -> &Control {
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.watch.control.clone());
        if !self.quiet {
            let (watch, bar, threads) = (self.watch.clone(), self.bar.clone(), rayon::current_num_threads());
            // A single step can take minutes, so the clock has a thread of its own.
            std::thread::spawn(move || follow(&watch, &bar, pace, threads));
        }
        &self.watch.control
    }

    /// Says something on standard error, unless the user asked for quiet.
    pub fn note(&self, note: impl Into<Message>) {
        if !self.quiet {
            say(&self.bar, &note.into());
        }
    }

    /// Writes a result on standard output. A reader that has seen enough, such as `head`, is no error.
    pub fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.bar.finish_and_clear();
        let mut out = BufWriter::new(io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::Io { path: "standard output".into(), source })
            }
            _ => Ok(()),
        }
    }
}

fn interrupt() {
    match &*RUNNING.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(control) if !control.is_interrupted() => control.interrupt(),
        _ => exit_without_drafts(INTERRUPTED.into()),
    }
}

fn say(bar: &ProgressBar, note: &Message) {
    bar.suspend(|| drop(writeln!(io::stderr(), "note: {}", in_flags(note))));
}

/// Until the bar is finished: keeps it current on a terminal, and anywhere says if the work will be long.
fn follow(watch: &Watch, bar: &ProgressBar, mut pace: Pace, threads: usize) {
    let started = Instant::now();
    let template = "{bar:30} {pos}/{len} {msg}, {elapsed} so far, about {eta} left";
    bar.set_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar()));
    std::thread::sleep(PATIENCE);
    while !bar.is_finished() {
        let progress @ Progress { unit, done, total } = watch.progress();
        if let Some(note) = pace.note(progress, started.elapsed().as_secs_f64(), threads) {
            say(bar, &note);
        }
        if total > 0 && (bar.length() != Some(total as u64) || bar.message() != unit) {
            bar.set_length(total as u64);
            bar.set_message(unit);
            bar.reset_eta();
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_position(done as u64);
        std::thread::sleep(PATIENCE);
    }
}

/// A message on one line, with its options as flags.
pub fn in_flags(message: &Message) -> String {
    printable(&message.spelled(as_flag))
}

pub fn as_flag(name: &str, value: Option<&str>) -> String {
    let flag = if name == "response" { "-y".into() } else { format!("--{}", name.replace('_', "-")) };
    value.map_or(flag.clone(), |value| format!("{flag} {value}"))
}
