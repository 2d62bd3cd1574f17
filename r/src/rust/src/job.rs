//! Work on other threads, of which R's thread asks for news.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bestsub::embedding::{Pool, Watch};
use bestsub::report::Pace;
use bestsub::{Control, Error, Message, Progress, Result};
use serde_json::{Value, json};

use crate::failure;
use crate::to_r::Output;

/// Something for R, and where to send its answer if it is a question.
type News = (Output, Option<Sender<Value>>);

/// The work's line to R.
pub struct Line {
    control: Control,
    news: Sender<News>,
    pace: Arc<Mutex<Option<Pace>>>,
}

impl Line {
    /// The work gets its control in exchange for its pace.
    pub fn begin(&self, pace: Pace) -> &Control {
        *self.pace.lock().expect("no holder panics") = Some(pace);
        &self.control
    }

    /// Has R signal a `warning` or a `note` at once.
    pub fn tell(&self, kind: &str, message: &Message) {
        drop(self.news.send((json!({ kind: message.spelled(crate::as_argument) }).into(), None)));
    }

    /// Waits for R's answer.
    pub fn ask(&self, question: Output) -> Result<Value> {
        let (reply, answer) = mpsc::channel();
        drop(self.news.send((Output::List(vec![("question", question)]), Some(reply))));
        answer.recv().or(Err(Error::Interrupted))
    }
}

pub struct Job {
    watch: Watch,
    news: Receiver<News>,
    /// Who waits for the answer to the last question.
    asker: Option<Sender<Value>>,
    pool: Option<Pool>,
    pace: Arc<Mutex<Option<Pace>>>,
    started: Instant,
}

impl Job {
    pub fn start(threads: usize, work: impl FnOnce(&Arc<Line>) -> Result<Output> + Send + 'static) -> Self {
        let (watch, (sender, news)) = (Watch::default(), mpsc::channel());
        let pool = Pool::take(threads).inspect_err(|error| drop(sender.send((failure(error), None)))).ok();
        let pace = Arc::default();
        let line = Arc::new(Line { control: watch.control.clone(), news: sender, pace: Arc::clone(&pace) });
        if let Some(pool) = &pool {
            pool.workers.spawn(move || {
                let last = match catch_unwind(AssertUnwindSafe(|| work(&line))).unwrap_or_else(panicked) {
                    Ok(result) => Output::List(vec![("result", result)]),
                    Err(error) => failure(&error),
                };
                drop(line.news.send((last, None)));
            });
        }
        Self { watch, news, asker: None, pool, pace, started: Instant::now() }
    }

    pub fn wait(&mut self) -> Output {
        match self.news.recv_timeout(Watch::INTERVAL) {
            Ok((news, asker)) => {
                self.asker = asker;
                news
            }
            Err(RecvTimeoutError::Disconnected) => failure(&Error::Interrupted),
            Err(RecvTimeoutError::Timeout) => self.progress(),
        }
    }

    fn progress(&self) -> Output {
        let progress @ Progress { unit, done, total } = self.watch.progress();
        let threads = self.pool.as_ref().map_or(1, |pool| pool.workers.current_num_threads());
        let mut pace = self.pace.lock().expect("no holder panics");
        let note =
            pace.as_mut().and_then(|pace| pace.note(progress, self.started.elapsed().as_secs_f64(), threads));
        let outlook = note.map(|note| note.spelled(crate::as_argument));
        json!({ "unit": unit, "done": done, "total": total, "outlook": outlook }).into()
    }

    /// Gives the progress, since questions may follow each other too closely for any wait to end with it.
    pub fn answer(&mut self, answer: Value) -> Output {
        drop(self.asker.take().map(|asker| asker.send(answer)));
        self.progress()
    }

    pub fn stop(&mut self) {
        self.watch.control.interrupt();
        self.asker = None;
        // The channel closes when the work has ended.
        self.news.iter().for_each(drop);
        if let Some(pool) = self.pool.take() {
            pool.keep();
        }
    }
}

fn panicked(payload: Box<dyn Any + Send>) -> Result<Output> {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    Err(Error::Failed(format!("a fault in bestsub itself: {}", text.unwrap_or("it panicked"))))
}
