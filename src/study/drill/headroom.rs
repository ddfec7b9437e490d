//! The greatest multiples of today's traffic at which a drill holds, and at which it recovers.

use super::Verdict;
use super::health::CALM;
use super::limit::limit;
use super::play::{Played, Question};
use super::stage::Rehearsal;
use crate::scenario::Scenario;
use crate::sim::{Cost, RunError};
use crate::study::screening::{led_by, until_lost};
use crate::study::{Candidate, Runner, Workload};
use crate::text::significant;
use crate::time::Span;

/// Multiples are tried on rungs that are 4.7% apart, from 0.01 to 100. Today's traffic is rung 0.
const RUNGS_PER_DECADE: i32 = 50;
const TOP: i32 = 2 * RUNGS_PER_DECADE;
/// A costly overload is then at most twice the traffic that was borne.
const DOUBLING: i32 = 15;

/// As in a [`Question`]. A run may always cost a few times as much as today's.
const CHEAP: u64 = 1_000_000;
const COSTLY: u64 = 30_000_000;
const TIMES_TODAY: u64 = 4;
/// The same for memory, which keys that grow could exhaust before the first step.
const MOST_BYTES: f64 = 1e9;

/// For the estimate: where a search tends to end, its runs there besides one for each seed, and about how
/// long the costliest takes.
const USUAL_HEADROOM: f64 = 10.0;
const USUAL_PROBES: f64 = 4.0;
const COSTLY_SECONDS: f64 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Headroom {
    pub holds: Reach,
    pub recovers: Reach,
}

/// How far a verdict lasts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    /// `None` if not even the lowest has it.
    rung: Option<i32>,
    /// What gave way on the next.
    pub limit: Option<&'static str>,
    /// More traffic could not be simulated, and might have had the verdict too.
    pub is_cut_short: bool,
}

impl Reach {
    pub fn multiple(&self) -> f64 {
        self.rung.map_or(0.0, multiple)
    }

    /// Whether the search found no traffic that was too much.
    pub fn is_open(&self) -> bool {
        self.is_cut_short || self.rung == Some(TOP)
    }
}

fn multiple(rung: i32) -> f64 {
    let exact = 10_f64.powf(f64::from(rung) / f64::from(RUNGS_PER_DECADE));
    significant(exact, 3).parse().expect("it is a number")
}

impl Runner<'_> {
    /// Neither figure goes beyond that of `ceiling`.
    pub(super) fn headroom(
        &self,
        rehearsal: &Rehearsal<'_>,
        today: &Played,
        ceiling: Option<&Headroom>,
    ) -> Result<Headroom, RunError> {
        let search =
            |aim, floor, ceiling| Search::new(*self, rehearsal, today, aim, floor, ceiling);
        let holds = search(Verdict::Holds, None, ceiling.map(|it| &it.holds)).reach()?;
        let recovers = search(
            Verdict::Recovers,
            holds.rung,
            ceiling.map(|it| &it.recovers),
        )
        .reach()?;
        Ok(Headroom { holds, recovers })
    }
}

/// It narrows the gap with one run, and then asks the others, any of which may take over.
struct Search<'a> {
    runner: Runner<'a>,
    rehearsal: &'a Rehearsal<'a>,
    question: Question,
    /// The run that is searched with comes first.
    numbers: Vec<u32>,
    /// The highest rung that is known to pass in all runs, and the lowest that does not pass.
    floor: Option<i32>,
    above: i32,
    is_bounded: bool,
    reach: Reach,
    /// Of the last run that passed.
    steps: u64,
    most_bytes: f64,
}

/// What came of one run on one rung.
#[derive(Clone, Copy)]
enum Probe {
    Passed { steps: u64 },
    Failed { limit: Option<&'static str> },
    TooCostly,
}

impl<'a> Search<'a> {
    fn new(
        runner: Runner<'a>,
        rehearsal: &'a Rehearsal<'a>,
        today: &Played,
        aim: Verdict,
        floor: Option<i32>,
        ceiling: Option<&Reach>,
    ) -> Self {
        let variant = &today.variant;
        let (worst, _) = variant.worst_run();
        let numbers = led_by(
            worst,
            variant.outcome.trials.iter().map(|it| it.run).collect(),
        );
        let bytes = Cost::of(&variant.scenario, runner.every_request).tables;
        let costly = COSTLY.max(TIMES_TODAY * today.steps());
        let mut search = Self {
            runner: Runner {
                most_steps: Some(costly),
                ..runner
            },
            rehearsal,
            question: Question {
                aim: Some(aim),
                // So the drill's own replay passes at that traffic too.
                at_least: match aim {
                    Verdict::Holds => variant.scenario.duration,
                    _ => Span::ZERO,
                },
                cheap: CHEAP,
                costly,
            },
            numbers,
            floor,
            above: ceiling.map_or(TOP, |it| it.rung.unwrap_or(-TOP - 1)) + 1,
            is_bounded: ceiling.is_some_and(|it| it.rung != Some(TOP)),
            reach: ceiling.cloned().unwrap_or_default(),
            steps: 0,
            most_bytes: MOST_BYTES.max(2.0 * bytes),
        };
        if today.verdict <= aim {
            search.floor = floor.max(Some(0));
        } else if search.above >= 0 {
            (search.above, search.is_bounded) = (0, false);
            (search.reach.limit, search.reach.is_cut_short) = (limit(variant), false);
        }
        search
    }

    fn reach(mut self) -> Result<Reach, RunError> {
        // Most systems recover from a fault at any traffic that they can bear without one.
        let is_hopeful = self.is_bounded && self.question.aim == Some(Verdict::Recovers);
        let top = self.above - 1;
        let floor = self.floor;
        let mut rung = match floor {
            _ if floor >= Some(top) => floor,
            Some(_) if is_hopeful && self.passes(top)? => Some(top),
            Some(floor) => Some(self.climb(floor)?),
            None => self.descend(DOUBLING, None)?,
        };
        while let Some(position) = self.dissenter(rung)? {
            self.numbers[..=position].rotate_right(1);
            rung = self.descend(1, floor)?;
        }
        Ok(Reach { rung, ..self.reach })
    }

    /// The position of another run that does not pass on this rung. A collapse depends little on the
    /// seed, so the others are asked about one only if that is cheap.
    fn dissenter(&mut self, rung: Option<i32>) -> Result<Option<usize>, RunError> {
        let is_worth_it = self.question.aim == Some(Verdict::Holds) || self.steps <= CHEAP;
        let Some(rung) = rung.filter(|_| rung > self.floor && is_worth_it) else {
            return Ok(None);
        };
        let mut probes = until_lost(&self.numbers[1..], |number| {
            let probe = self.probe(rung, number)?;
            Ok((probe, !matches!(probe, Probe::Passed { .. })))
        })?;
        let position = probes.len();
        let lost = probes.pop().filter(|&last| !self.note(rung, last));
        Ok(lost.map(|_| position))
    }

    /// In doublings up to the likely answer, and in small strides around it.
    fn climb(&mut self, mut passed: i32) -> Result<i32, RunError> {
        let crowding = self.rehearsal.crowding.min(100.0).log10() * f64::from(RUNGS_PER_DECADE);
        let likely = match (self.is_bounded, self.question.aim) {
            (true, Some(Verdict::Holds)) => self.above - 1 - crowding as i32,
            // With no fault, a system collapses soon after it stops holding.
            (false, Some(Verdict::Recovers)) if passed > 0 => passed,
            _ => TOP + 1,
        };
        while passed + 1 < self.above {
            let next = match passed < likely {
                true => (passed + DOUBLING).min(likely),
                false => passed + (passed - likely).clamp(1, DOUBLING),
            };
            let next = next.min(self.above - 1);
            if !self.passes(next)? {
                let stride = if next == likely { 1 } else { DOUBLING };
                return Ok(self.descend(stride, Some(passed))?.unwrap_or(passed));
            }
            passed = next;
        }
        Ok(passed)
    }

    /// In growing strides, down to a rung that has `passed` at most.
    fn descend(&mut self, mut stride: i32, passed: Option<i32>) -> Result<Option<i32>, RunError> {
        while self.above > -TOP {
            let next = (self.above - stride).max(-TOP);
            if let Some(passed) = passed.filter(|&it| it >= next || self.reach.is_cut_short) {
                return self.bisect(passed).map(Some);
            } else if self.passes(next)? {
                return self.bisect(next).map(Some);
            }
            stride = (2 * stride).min(DOUBLING);
        }
        Ok(None)
    }

    fn bisect(&mut self, mut passed: i32) -> Result<i32, RunError> {
        while passed + 1 < self.above && !self.reach.is_cut_short {
            let middle = passed.midpoint(self.above);
            if self.passes(middle)? {
                passed = middle;
            }
        }
        Ok(passed)
    }

    /// Whether the run that is searched with has the verdict on this rung.
    fn passes(&mut self, rung: i32) -> Result<bool, RunError> {
        let probe = self.probe(rung, self.numbers[0])?;
        Ok(self.note(rung, probe))
    }

    fn probe(&self, rung: i32, number: u32) -> Result<Probe, RunError> {
        let (runner, rehearsal, multiple) = (self.runner, self.rehearsal, multiple(rung));
        let fits =
            |it: &Candidate| Cost::of(&it.scenario, runner.every_request).tables <= self.most_bytes;
        // Queues that drain slowly take a little longer to show it.
        let duration = match self.question.aim {
            Some(Verdict::Recovers) => rehearsal
                .shortest
                .max(rehearsal.fault_ends + CALM.scaled(3.0)),
            _ => rehearsal.shortest,
        };
        let Some(first) = rehearsal.candidate(multiple, duration).ok().filter(fits) else {
            return Ok(Probe::TooCostly);
        };
        let played = runner.play(rehearsal, (multiple, first), &[number], self.question)?;
        Ok(match played.doubt {
            Some(_) => Probe::TooCostly,
            None if Some(played.verdict) <= self.question.aim => Probe::Passed {
                steps: played.steps(),
            },
            None => Probe::Failed {
                limit: limit(&played.variant),
            },
        })
    }

    /// Tells whether it passed. If not, the search stays below its rung.
    fn note(&mut self, rung: i32, probe: Probe) -> bool {
        (self.reach.limit, self.reach.is_cut_short) = match probe {
            Probe::Passed { steps } => {
                self.steps = steps;
                return true;
            }
            Probe::Failed { limit } => (limit, false),
            Probe::TooCostly => (None, true),
        };
        self.above = rung;
        false
    }
}

impl Workload {
    /// With a guess at one drill's search, whose cost depends on where it ends.
    pub(super) fn add_headroom(&mut self, rehearsal: &Rehearsal<'_>, today: &Scenario) {
        let Ok(usual) = rehearsal.candidate(USUAL_HEADROOM, rehearsal.shortest) else {
            return;
        };
        let (today_s, cost) = (self.cost(today).seconds, self.cost(&usual.scenario));
        let probes = USUAL_PROBES + self.runs_of(today);
        self.runs += probes;
        self.seconds += probes
            * cost
                .seconds
                .min(COSTLY_SECONDS.max(TIMES_TODAY as f64 * today_s));
        self.job_bytes = self
            .job_bytes
            .max(cost.tables.min(MOST_BYTES) + cost.backlog);
        let rungs = (1..=TOP).rev().step_by(5).filter(|_| today.keys_grow);
        let mut grown =
            rungs.filter_map(|it| rehearsal.candidate(multiple(it), rehearsal.shortest).ok());
        if let Some(largest) = grown.find(|it| self.cost(&it.scenario).tables <= MOST_BYTES) {
            self.add(&largest.scenario, 0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_less_than_five_percent_below_the_true_limit() {
        assert_eq!([-TOP, 0, TOP].map(multiple), [0.01, 1.0, 100.0]);
        for rung in -TOP..TOP {
            let ratio = multiple(rung) / multiple(rung + 1);
            assert!(ratio > 0.95 && ratio < 1.0, "{rung}: {ratio}");
        }
    }
}
