//! How the runs are made: their flags, the threads, the progress bar and Ctrl-C.

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::sync::Once;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::{Error, Exit, console};
use crate::report::pause_writing;
use crate::study::{Progress, Runner};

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
    /// Lends `work` a runner. The progress bar is gone again by the time this returns.
    pub fn with_runner<T: Send, E: Send + Into<Error>>(
        &self,
        quiet: bool,
        work: impl Send + FnOnce(Runner<'_>) -> Result<T, E>,
    ) -> Result<T, Error> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = self
            .jobs
            .jobs
            .map_or(cores, |jobs| cores.min(jobs as usize));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|cause| Error::unfinished(format!("cannot start a job: {cause}")))?;
        let bar = Bar::new(!quiet && io::stderr().is_terminal());
        let runner = Runner {
            every_request: self.every_request,
            only_run: self.run,
            most_steps: None,
            progress: &bar,
        };
        pool.install(|| work(runner)).map_err(Into::into)
    }
}

/// A progress bar that appears once the work has proved long.
struct Bar {
    bar: ProgressBar,
    is_wanted: bool,
    reveal: Once,
}

impl Bar {
    const PATIENCE: Duration = Duration::from_secs(1);

    fn new(is_wanted: bool) -> Self {
        let style = ProgressStyle::with_template("simulating {bar:40} {percent}%, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            is_wanted,
            reveal: Once::new(),
        }
    }
}

impl Progress for Bar {
    fn expect(&self, ticks: u64) {
        self.bar.inc_length(ticks);
    }

    fn advance(&self, ticks: u64) {
        if !self.is_wanted {
            return;
        }
        if self.bar.elapsed() >= Self::PATIENCE {
            let reveal = || self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.reveal.call_once(reveal);
        }
        self.bar.inc(ticks);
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
