//! Plays one drill at one traffic, for as long as it takes to tell its verdict. A longer run begins as a
//! shorter one did, so each is made anew, and checks must pass in all of them.

use super::Verdict;
use super::health::{CALM, Health, health};
use super::stage::Rehearsal;
use crate::metrics::{Metric, Run, Status};
use crate::scenario::{MAX_DURATION, Scenario};
use crate::sim::RunError;
use crate::study::runner::in_parallel;
use crate::study::{Candidate, Runner, StudyError, Variant, short};
use crate::text::duration;
use crate::time::{Instant, Span};

/// Trouble that looks as if it will last is watched for this long after the fault, if that is cheap. A
/// verdict always waits a minute.
const WATCH: Span = Span::from_secs(540);
const LEAST_WATCH: Span = Span::from_secs(60);
const UNDECIDED: &str = "when it might yet have recovered";
const MOST_ROUNDS: usize = 8;
/// A run of fewer steps is quicker to make again than its timeline is worth in memory.
const WORTH_KEEPING: u64 = 200_000;

/// What is asked of a drill, and what that may cost. Costs are in steps, so that no verdict depends on
/// the machine.
#[derive(Clone, Copy)]
pub(super) struct Question {
    /// `None` asks for the verdict, and otherwise only whether it is as good as this.
    pub aim: Option<Verdict>,
    /// A drill holds only if it does for this long.
    pub at_least: Span,
    /// The most for a run that only confirms a collapse, and for any run.
    pub cheap: u64,
    pub costly: u64,
}

pub(super) struct Played {
    pub verdict: Verdict,
    /// All its runs have their detail.
    pub variant: Variant,
    /// Why a longer run might have had another verdict, to follow the drill's name.
    pub doubt: Option<String>,
}

impl Played {
    /// Those of its costliest run.
    pub fn steps(&self) -> u64 {
        let steps = self.variant.runs.iter().map(|it| it.evidence.steps);
        steps.max().unwrap_or(0)
    }
}

/// What one run calls for.
enum Next {
    Well,
    Collapsed,
    /// A run this long, and if there can be none, the verdict and the doubt that are left.
    Longer(Span, Verdict, Option<String>),
}

impl Runner<'_> {
    pub(super) fn play_today(&self, rehearsal: &Rehearsal<'_>) -> Result<Played, StudyError> {
        let question = Question {
            aim: None,
            at_least: Span::ZERO,
            cheap: 5_000_000,
            costly: 100_000_000,
        };
        let first = rehearsal.candidate(1.0, rehearsal.shortest)?;
        let numbers = self.numbers(&first.scenario);
        Ok(self.play(rehearsal, (1.0, first), &numbers, question)?)
    }

    /// `candidate` is the shortest at that `multiple` of today's traffic.
    pub(super) fn play(
        &self,
        rehearsal: &Rehearsal<'_>,
        (multiple, mut candidate): (f64, Candidate),
        numbers: &[u32],
        question: Question,
    ) -> Result<Played, RunError> {
        let mut first_to_fail = None;
        for round in 1.. {
            let variant = self.play_once(candidate, numbers)?;
            let (scenario, passed) = (&variant.scenario, variant.outcome.passed());
            let is_lost = has_failed_for_good(&variant);
            let nexts = (variant.runs.iter()).map(|run| next(scenario, run, rehearsal, question));
            let next = nexts.max_by_key(|it| match it {
                Next::Well => (Verdict::Holds, Span::ZERO),
                Next::Longer(duration, verdict, _) => (*verdict, *duration),
                Next::Collapsed => (Verdict::Collapses, Span::FOREVER),
            });
            let (verdict, doubt, longer) = match next.expect("there is a run") {
                Next::Well => (Verdict::Holds, None, None),
                Next::Collapsed => (Verdict::Collapses, None, None),
                // Only its checks were asked about.
                Next::Longer(_, verdict, _) if is_lost && question.aim == Some(Verdict::Holds) => {
                    (verdict, None, None)
                }
                Next::Longer(duration, verdict, doubt) => (verdict, doubt, Some(duration)),
            };
            let mut played = Played {
                verdict,
                variant,
                doubt,
            };
            let cost = |longer: Span| {
                played.steps() as f64 * longer.seconds()
                    / played.variant.scenario.duration.seconds()
            };
            let longer = longer
                .filter(|&it| round < MOST_ROUNDS && cost(it) <= question.costly as f64)
                .and_then(|it| rehearsal.candidate(multiple, it).ok());
            if let Some(longer) = longer {
                (self.progress).expect_more(numbers.len() as f64 * self.seconds(&longer.scenario));
                candidate = longer;
                first_to_fail = first_to_fail.or(is_lost.then_some(played.variant));
                continue;
            }
            if !passed || first_to_fail.is_some() {
                played.verdict = verdict.max(Verdict::Recovers);
            }
            // The length of the last run has diluted what an earlier one showed.
            if let Some(earlier) = first_to_fail.filter(|_| passed && verdict != Verdict::Collapses)
            {
                played.variant = earlier;
            }
            return Ok(played);
        }
        unreachable!("the rounds are bounded")
    }

    fn play_once(&self, mut candidate: Candidate, numbers: &[u32]) -> Result<Variant, RunError> {
        let scenario = &mut candidate.scenario;
        // Health is read from the last seconds, and the timeline's step changes no metric.
        let finest = scenario.duration.scaled(1e-5).rounded_up_to(Span::SECOND);
        scenario.interval = scenario.interval.min(finest);
        let runs = in_parallel(numbers, |&number| {
            let run = self.simulate(scenario, number, true)?;
            if let Some(memo) = self.memo.filter(|_| run.evidence.steps >= WORTH_KEEPING) {
                memo.keep(scenario, number, &run, self.most_steps);
            }
            Ok::<_, RunError>(run)
        })?;
        Ok(Variant::new(candidate, numbers, runs))
    }
}

/// Whether a check has failed that a longer run would not put right, as it may an empty `recovery_s`.
fn has_failed_for_good(variant: &Variant) -> bool {
    let troubles = variant.runs.iter().filter_map(|it| it.evidence.trouble);
    let so_far = troubles.map(|it| it.length().seconds()).fold(0.0, f64::max);
    let mut checks = variant.scenario.checks.iter().zip(&variant.outcome.checks);
    checks.any(|(check, outcome)| match check.metric {
        Metric::RecoveryS => check.relation.is_upper() && !check.holds(so_far),
        _ => !outcome.passed(),
    })
}

fn next(scenario: &Scenario, run: &Run, rehearsal: &Rehearsal<'_>, question: Question) -> Next {
    let aftermath = scenario.duration - rehearsal.fault_ends;
    let thrice = rehearsal.fault_ends + aftermath.scaled(3.0);
    let longer = |wanted: Span, verdict, doubt| {
        Next::Longer(wanted.rounded_up_to(CALM).min(MAX_DURATION), verdict, doubt)
    };
    let watched = |how: &str| {
        Some(format!(
            "counts as a collapse, but was stopped {} after its fault, {how}",
            duration(aftermath)
        ))
    };
    match health(scenario, run, Instant::START + rehearsal.fault_ends) {
        Health::Hopeless
            if run.status == Status::Overloaded && run.evidence.steps > question.costly =>
        {
            Next::Longer(Span::FOREVER, Verdict::Collapses, watched("as too costly"))
        }
        Health::Hopeless => Next::Collapsed,
        Health::Well => match short::unplayed(scenario, run) {
            Some(it) => longer(
                it.needs.max(scenario.duration) + CALM.scaled(2.0),
                Verdict::Recovers,
                Some(format!(
                    "cannot be said to hold, since it was stopped at {}, {}",
                    scenario.duration, it.cause
                )),
            ),
            None if scenario.duration < question.at_least => {
                Next::Longer(question.at_least, Verdict::Holds, None)
            }
            None => Next::Well,
        },
        Health::Draining(_) if question.aim == Some(Verdict::Recovers) => Next::Well,
        Health::Draining(left) => longer(
            scenario.duration + left.scaled(1.1).max(aftermath.scaled(0.5)) + CALM.scaled(2.0),
            Verdict::Recovers,
            Some(format!(
                "was stopped {} after its fault, with queues that would take about {} more to drain",
                duration(aftermath),
                duration(left)
            )),
        ),
        Health::CatchingUp => longer(thrice, Verdict::Collapses, watched(UNDECIDED)),
        trend @ (Health::Easing | Health::Unwell) => {
            // Entries that are wrong, or absent, are put right within their life if at all.
            let patience = WATCH.max(run.evidence.forecast.life.scaled(2.0));
            let may_stop = run.evidence.steps * 3 > question.cheap
                && (question.aim.is_some() || aftermath >= LEAST_WATCH);
            match short::lasting(scenario, run).filter(|_| trend == Health::Unwell) {
                Some(_) if aftermath >= WATCH || may_stop => Next::Collapsed,
                Some(_) => longer(thrice, Verdict::Collapses, None),
                None if aftermath >= patience => Next::Collapsed,
                None => longer(thrice, Verdict::Collapses, watched(UNDECIDED)),
            }
        }
    }
}
