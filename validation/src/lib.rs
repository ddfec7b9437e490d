//! Plays a scenario in real time against a real Redis and a real PostgreSQL, and prints what it
//! measured beside what stampede predicts. docs/accuracy.md has the method and the results.
//!
//! The library supplies the scenario's settings, as text, and the prediction. Everything that acts
//! on a setting is written here afresh, so that a fault in the model is not repeated in its check.

mod app;
mod comparison;
mod log;
mod plan;
mod play;
mod servers;
mod traffic;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use stampede_sim::{Override, Run, ScenarioFile};
use tokio::signal::unix::{SignalKind, signal};

use comparison::{Comparison, Tolerance};
use plan::Plan;
use servers::{Cores, Site};

/// Enough that nearly all the noise in a difference is that of the few real runs.
const SIMULATED_RUNS: u32 = 200;

/// Play scenarios against a real Redis and a real PostgreSQL, and print measured beside predicted
///
/// Exit status: 0 they agree, 1 they differ, 2 bad usage or input, 3 could not finish.
#[derive(Parser)]
struct Args {
    /// Scenario files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Play only this variant
    #[arg(long, value_name = "NAME")]
    variant: Vec<String>,

    /// Change a setting, for the real runs and the prediction alike
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<Override>,

    /// With db.cores, give each query a fixed number of rows to count instead of a fixed CPU time
    #[arg(long)]
    count_rows: bool,

    /// Predict without fast-forward, under which peak_workers is an estimate
    #[arg(long)]
    every_request: bool,

    #[command(flatten)]
    tolerance: Tolerance,
}

/// One variant, ready to play.
struct Case {
    name: String,
    plan: Plan,
    cores: Cores,
    predicted: Vec<Run>,
}

/// The whole of the `play` program.
pub fn main() -> ExitCode {
    let args = Args::parse();
    let outcome = match cases(&args) {
        Ok(cases) => play_until_interrupted(&cases, args.tolerance).map_err(|error| (error, 3)),
        Err(error) => Err((error, 2)),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err((error, status)) => {
            eprintln!("error: {error:#}");
            ExitCode::from(status)
        }
    }
}

/// Reads every file first, so that a refusal does not come after minutes of playing.
fn cases(args: &Args) -> Result<Vec<Case>> {
    let simulate = match args.every_request {
        true => stampede_sim::run_every_request,
        false => stampede_sim::run,
    };
    let mut cases = Vec::new();
    for path in &args.files {
        let file = ScenarioFile::open(path)?;
        for variant in file.select(&args.variant)? {
            let place = || format!("{}, variant {variant}", path.display());
            let scenario = file.resolve(variant, &args.set)?;
            let mut plan = Plan::read(&scenario).with_context(place)?;
            plan.db.counts_rows = args.count_rows;
            let cores = Cores::divide(plan.db.cores).with_context(place)?;
            let predicted = (1..=SIMULATED_RUNS).map(|run| simulate(&scenario, run));
            cases.push(Case {
                name: format!("{}/{variant}", file.stem()),
                plan,
                cores,
                predicted: predicted.collect::<Result<_, _>>()?,
            });
        }
    }
    Ok(cases)
}

/// A signal drops the work under way, which stops the servers and removes their files.
#[tokio::main(flavor = "current_thread")]
async fn play_until_interrupted(cases: &[Case], tolerance: Tolerance) -> Result<bool> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::select! {
        agreed = play_all(cases, tolerance) => return agreed,
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        _ = hangup.recv() => {}
    }
    Err(anyhow!("interrupted"))
}

/// Whether every case agrees with its prediction.
async fn play_all(cases: &[Case], tolerance: Tolerance) -> Result<bool> {
    let site = Site::create()?;
    let mut agreed = true;
    for case in cases {
        let mut measured = Vec::new();
        for run in 1..=case.plan.runs {
            let mut servers = site.start(case.plan.db.pool, &case.cores).await?;
            eprintln!("{}: run {run} of {}", case.name, case.plan.runs);
            measured.push(play::run(&case.plan, &mut servers, run).await?);
        }
        let comparison =
            Comparison::new(&measured, &case.predicted, tolerance.for_plan(&case.plan));
        writeln!(io::stdout(), "{}\n{comparison}", case.name)?;
        agreed &= comparison.agrees();
    }
    Ok(agreed)
}
