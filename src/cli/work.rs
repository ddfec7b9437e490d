//! How the runs are made: their flags, the threads and Ctrl-C.

use std::fmt::Display;
use std::num::NonZero;
use std::sync::mpsc;
use std::thread;

use super::progress::Meter;
use super::{Error, Exit, console, memory};
use crate::report::{cost, pause_writing};
use crate::study::{Runner, Workload};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Runs")]
pub(super) struct WorkFlags {
    /// Make run N alone, counting from 1
    #[arg(long, value_name = "N", value_parser = counting_number)]
    pub run: Option<u32>,

    /// Simulate each request in turn, with no fast-forward
    #[arg(long)]
    pub every_request: bool,

    #[command(flatten)]
    pub jobs: JobsFlag,
}

#[derive(clap::Args, Default)]
pub(super) struct JobsFlag {
    /// Make at most N runs at once; the results are the same [default: one per core]
    #[arg(long, value_name = "N", value_parser = counting_number)]
    jobs: Option<u32>,
}

pub(super) fn counting_number(text: &str) -> Result<u32, String> {
    let number = text.replace('_', "").parse::<f64>().ok();
    let whole = number.filter(|it| it.fract() == 0.0 && (1.0..=u32::MAX.into()).contains(it));
    (whole.map(|it| it as u32))
        .ok_or_else(|| format!("expected a whole number from 1 to {}", u32::MAX))
}

impl WorkFlags {
    /// One with no runs yet.
    pub fn workload(&self) -> Workload {
        Workload::new(self.every_request, self.run.is_some())
    }

    /// Lends `work` a runner, unless the `workload` cannot fit in memory. The progress bar is gone
    /// again by the time this returns.
    pub fn with_runner<T: Send, E: Send + Into<Error>>(
        &self,
        quiet: bool,
        workload: &Workload,
        work: impl Send + FnOnce(Runner<'_>) -> Result<T, E>,
    ) -> Result<T, Error> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let wanted = (self.jobs.jobs).map_or(cores, |jobs| cores.min(jobs as usize));
        let wanted = wanted.min(workload.runs.ceil().max(1.0) as usize);
        let jobs = memory::jobs_within(&memory::limits(), workload, wanted)?;
        for notice in cost::notices(workload, jobs, wanted).filter(|_| !quiet) {
            console::note(format_args!("note: {notice}"));
        }
        let cannot_start =
            |cause: &dyn Display| Error::unfinished(format!("cannot start a job: {cause}"));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let pool = pool.map_err(|cause| cannot_start(&cause))?;
        let meter = &Meter::new(workload.seconds, jobs);
        let runner = Runner::new(self.every_request, self.run, meter);
        thread::scope(|scope| {
            let (_working, finished) = mpsc::channel();
            if !quiet {
                let shown =
                    thread::Builder::new().spawn_scoped(scope, move || meter.show_until(finished));
                shown.map_err(|cause| cannot_start(&cause))?;
            }
            pool.install(|| work(runner)).map_err(Into::into)
        })
    }
}

/// Makes Ctrl-C end the process at once, whatever it is reading or simulating, except that files
/// which are being replaced are finished first.
pub(super) fn stop_on_ctrl_c() {
    let installed = ctrlc::set_handler(|| {
        let _paused = pause_writing();
        console::note("\ninterrupted");
        std::process::exit(Exit::Interrupted as i32);
    });
    if let Err(cause) = installed {
        console::warn(format_args!("Ctrl-C may leave staged files: {cause}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_spelt_as_in_a_scenario() {
        for text in ["100000", "100_000", "1e5"] {
            assert_eq!(counting_number(text), Ok(100_000));
        }
        for text in ["0", "-1", "1.5", "1e10", "nan", "inf", ""] {
            assert!(counting_number(text).is_err(), "{text}");
        }
    }
}
