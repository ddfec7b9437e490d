//! What a run or a command should take, in words.

use crate::metrics::Pace;
use crate::sim::Cost;
use crate::study::Workload;
use crate::text::{counted, megabytes, rough_time};

/// A command that takes longer, in seconds, says so as it starts.
const LONG: f64 = 60.0;

pub(super) fn of_one_run(cost: &Cost) -> String {
    let (time, memory) = (rough_time(cost.seconds), megabytes(cost.bytes()));
    format!("One run should take about {time} and {memory}.")
}

/// What to say before a command starts, if memory holds so many of the `wanted` jobs.
pub(crate) fn notices(
    workload: &Workload,
    jobs: usize,
    wanted: usize,
) -> impl Iterator<Item = String> {
    let crowded = (jobs < wanted).then(|| {
        let (jobs, each) = (counted(jobs as f64, "job"), megabytes(workload.job_bytes));
        format!("using {jobs} instead of {wanted}, since each may take {each} of memory")
    });
    crowded.into_iter().chain(long_wait(workload, jobs))
}

fn long_wait(workload: &Workload, jobs: usize) -> Option<String> {
    let (scenario, slowest) = workload.slowest.as_ref()?;
    let seconds = (workload.seconds / jobs as f64).max(slowest.seconds);
    if seconds <= LONG {
        return None;
    }
    let mut groups = scenario.groups().iter().zip(&slowest.paces);
    let in_turn = groups.find_map(|(group, pace)| match pace {
        Pace::EveryRequest(reason) => Some((group.mention("of"), reason)),
        _ => None,
    });
    let (why, less) = match in_turn {
        Some((group, reason)) => (
            format!("Each request{group} is taken in turn, because {reason}. "),
            "less traffic",
        ),
        None => (String::new(), "fewer `traffic.keys`"),
    };
    let runs = (workload.runs > 1.0 && scenario.runs > 1).then_some("`--runs 1`");
    let ways = runs
        .into_iter()
        .chain(workload.shortcut)
        .chain(["a shorter `duration`"]);
    Some(format!(
        "this should take about {}, for about {} on {}. {why}To shorten it, try {}, or {less} with a \
         pool smaller in proportion.",
        rough_time(seconds),
        counted(workload.runs.round(), "run"),
        counted(jobs as f64, "job"),
        Vec::from_iter(ways).join(", "),
    ))
}
