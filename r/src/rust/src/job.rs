//! Work on other threads, of which R's thread asks for news.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use bestsub::embedding::{Pool, Watch};
use bestsub::{Control, Error, Progress, Result};
use serde_json::json;

use crate::to_r::Output;

/// The work's line to R.
pub struct Line {
    pub control: Control,
    news: Sender<Output>,
}

impl Line {
    /// Has R raise a warning at once.
    pub fn warn(&self, message: &str) {
        drop(self.news.send(json!({ "warning": message }).into()));
    }
}

pub struct Job {
    watch: Watch,
    news: Receiver<Output>,
    pool: Option<Pool>,
}

impl Job {
    pub fn start(threads: usize, work: impl FnOnce(&Line) -> Result<Output> + Send + 'static) -> Self {
        let (watch, (sender, news)) = (Watch::default(), mpsc::channel());
        let pool = Pool::take(threads).inspect_err(|error| drop(sender.send(crate::failure(error)))).ok();
        let line = Line { control: watch.control.clone(), news: sender };
        if let Some(pool) = &pool {
            pool.workers.spawn(move || {
                let last = match catch_unwind(AssertUnwindSafe(|| work(&line))).unwrap_or_else(panicked) {
                    Ok(result) => Output::List(vec![("result", result)]),
                    Err(error) => crate::failure(&error),
                };
                drop(line.news.send(last));
            });
        }
        Self { watch, news, pool }
    }

    pub fn wait(&self) -> Output {
        match self.news.recv_timeout(Watch::INTERVAL) {
            Ok(news) => news,
            Err(RecvTimeoutError::Disconnected) => crate::failure(&Error::Interrupted),
            Err(RecvTimeoutError::Timeout) => {
                let Progress { unit, done, total } = self.watch.progress();
                json!({ "unit": unit, "done": done, "total": total }).into()
            }
        }
    }

    pub fn stop(&mut self) {
        self.watch.control.interrupt();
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
