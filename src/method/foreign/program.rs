//! A user's own method as a program that answers each line of JSON with one. `docs/tasks/own-methods.md` has the protocol.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::{Answer, Training};
use crate::method::Method;
use crate::{Control, Error, Result, clock};

/// How often a wait looks for an interruption.
const GLANCE: Duration = Duration::from_millis(20);
/// Bytes in a line, which keeps a program that never ends one from filling the memory.
const LONGEST_LINE: u64 = 1 << 28;

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    models: Vec<Answer>,
    error: Option<String>,
    cpu_seconds: Option<f64>,
}

/// A running copy. A thread of its own does the writing and reading, either of which could block for ever.
struct Process {
    child: Child,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Vec<u8>>,
}

impl Process {
    fn start(words: &[String]) -> io::Result<Self> {
        let mut child =
            Command::new(&words[0]).args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let ((requests, to_send), (answered, replies)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            to_send.iter().try_for_each(|request| {
                input.write_all(&request).ok()?;
                let mut line = Vec::new();
                // Whatever else the program prints is passed over.
                while !line.trim_ascii_start().starts_with(b"{") {
                    line.clear();
                    (&mut output)
                        .take(LONGEST_LINE)
                        .read_until(b'\n', &mut line)
                        .ok()
                        .filter(|&read| read > 0)?;
                }
                answered.send(line).ok()
            })
        })?;
        Ok(Self { child, requests, replies })
    }

    fn ask(&mut self, training: &Training, seconds: f64, control: &Control) -> Result<Reply, String> {
        let mut request = serde_json::to_vec(training).map_err(|error| error.to_string())?;
        request.push(b'\n');
        let started = Instant::now();
        _ = self.requests.send(request);
        while started.elapsed().as_secs_f64() < seconds && !control.is_interrupted() {
            match self.replies.recv_timeout(GLANCE) {
                Ok(line) => {
                    let reply: Reply = serde_json::from_slice(&line)
                        .map_err(|error| format!("its answer cannot be read: {error}"))?;
                    clock::charge(reply.cpu_seconds.unwrap_or(started.elapsed().as_secs_f64()).max(0.0));
                    return Ok(reply);
                }
                Err(RecvTimeoutError::Disconnected) => return Err("it ended without an answer".into()),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Err(format!("it gave no answer in {seconds} s"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Method {
    /// Your own method as a program with its arguments, which has so many seconds for each data set.
    ///
    /// One copy is started now, and another for each further worker or in place of one that has failed. No shell is used.
    pub fn external(name: &str, words: Vec<String>, seconds: f64) -> Result<Self> {
        let program =
            words.first().ok_or_else(|| Error::input(format!("the method {name} needs a program to run")))?;
        let first = Process::start(&words).map_err(|error| {
            Error::input(format!("cannot start {program} for the method {name}: {error}"))
        })?;
        let idle = Mutex::new(vec![first]);
        Self::foreign(name, move |training, control| {
            let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
            let known = idle().pop();
            let mut process =
                known.map_or_else(|| Process::start(&words), Ok).map_err(|error| error.to_string())?;
            let Reply { models, error, .. } = process.ask(training, seconds, control)?;
            idle().push(process);
            error.map_or(Ok(models), Err)
        })
    }
}
