//! A fixed number of threads, each serving one attempt at a time from a first-come backlog.

use std::sync::Arc;
use std::thread;

use anyhow::Result;
use async_channel::{Receiver, Sender};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

use super::{App, Outcome};
use crate::plan::Web;

struct Job {
    keys: Vec<usize>,
    answer: oneshot::Sender<Outcome>,
}

#[derive(Clone)]
pub struct Backlog {
    app: Arc<App>,
    workers: usize,
    jobs: Sender<Job>,
}

/// The threads give up their work and end when this is dropped.
pub struct Workers {
    _running: watch::Sender<()>,
}

#[derive(Clone)]
struct Worker {
    app: Arc<App>,
    web: Web,
    jobs: Receiver<Job>,
    running: watch::Receiver<()>,
    runtime: Handle,
}

impl Workers {
    pub fn start(app: &Arc<App>, web: &Web) -> Result<(Self, Backlog)> {
        let (sender, jobs) = async_channel::unbounded();
        let (_running, running) = watch::channel(());
        let worker = Worker {
            app: app.clone(),
            web: web.clone(),
            jobs,
            running,
            runtime: Handle::current(),
        };
        for worker in std::iter::repeat_n(worker, web.workers) {
            thread::Builder::new().spawn(move || while worker.serve_next().is_some() {})?;
        }
        let backlog = Backlog {
            app: app.clone(),
            workers: web.workers,
            jobs: sender,
        };
        Ok((Self { _running }, backlog))
    }
}

impl Backlog {
    /// `None` if the run ends first.
    pub async fn submit(&self, keys: Vec<usize>) -> Option<Outcome> {
        let (answer, outcome) = oneshot::channel();
        self.app.log.lock().workers.submitted(self.workers);
        self.jobs.send(Job { keys, answer }).await.ok()?;
        outcome.await.ok()
    }
}

impl Worker {
    /// `None` once the run is over.
    fn serve_next(&self) -> Option<()> {
        let app = &self.app;
        let job = self.block_on(self.jobs.recv())?.ok()?;
        app.log.lock().workers.began();
        let work = self.web.work.draw(&mut *app.rng.lock());
        // Sleeping stands for a machine with a core to spare for every worker.
        thread::sleep(work);
        let outcome = self.block_on(app.read_page(&job.keys, &self.web))?;
        app.log.lock().workers.finished();
        let outcome = outcome.map_err(|error| app.faults.send(error)).ok()?;
        // A caller that has hung up is no reason to stop.
        let _ = job.answer.send(outcome);
        Some(())
    }

    /// Holds this thread until `work` is done or the run is over.
    fn block_on<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut running = self.running.clone();
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = running.changed() => None,
                done = work => Some(done),
            }
        })
    }
}
