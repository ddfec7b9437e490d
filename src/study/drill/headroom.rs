//! The greatest multiples of today's traffic at which a drill holds, and at which it recovers.

use super::Verdict;
use super::limit::limit;
use super::play::{Played, Question};
use super::stage::Rehearsal;
use crate::study::{Runner, StudyError};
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
    ) -> Result<Headroom, StudyError> {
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
        let mut numbers = Vec::from_iter(variant.outcome.trials.iter().map(|it| it.run));
        numbers.sort_by_key(|&number| number != worst);
        let costly = COSTLY.max(4 * today.steps());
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
        };
        if today.verdict <= aim {
            search.floor = floor.max(Some(0));
        } else if search.above >= 0 {
            (search.above, search.is_bounded) = (0, false);
            (search.reach.limit, search.reach.is_cut_short) = (limit(variant), false);
        }
        search
    }

    fn reach(mut self) -> Result<Reach, StudyError> {
        // Most systems recover from a fault at any traffic that they can bear without one.
        let is_hopeful = self.is_bounded && self.question.aim == Some(Verdict::Recovers);
        let top = self.above - 1;
        let floor = self.floor;
        let mut rung = match floor {
            _ if floor >= Some(top) => floor,
            Some(_) if is_hopeful && self.passes(top, 0)? => Some(top),
            Some(floor) => Some(self.climb(floor)?),
            None => self.descend(DOUBLING)?,
        };
        while let Some(position) = self.dissenter(rung)? {
            self.numbers[..=position].rotate_right(1);
            rung = self.descend(1)?;
        }
        Ok(Reach { rung, ..self.reach })
    }

    /// The position of another run that does not pass on this rung. A collapse depends little on the
    /// seed, so the others are asked about one only if that is cheap.
    fn dissenter(&mut self, rung: Option<i32>) -> Result<Option<usize>, StudyError> {
        let is_worth_it = self.question.aim == Some(Verdict::Holds) || self.steps <= CHEAP;
        if let Some(rung) = rung.filter(|_| rung > self.floor && is_worth_it) {
            for position in 1..self.numbers.len() {
                if !self.passes(rung, position)? {
                    return Ok(Some(position));
                }
            }
        }
        Ok(None)
    }

    fn climb(&mut self, mut passed: i32) -> Result<i32, StudyError> {
        // With no fault, a system collapses soon after it stops holding.
        let mut stride = if passed > 0 && !self.is_bounded {
            1
        } else {
            DOUBLING
        };
        while passed + 1 < self.above {
            let next = (passed + stride).min(self.above - 1);
            if !self.passes(next, 0)? {
                return self.bisect(passed);
            }
            (passed, stride) = (next, (2 * stride).min(DOUBLING));
        }
        Ok(passed)
    }

    fn descend(&mut self, mut stride: i32) -> Result<Option<i32>, StudyError> {
        while self.above > -TOP {
            let next = (self.above - stride).max(-TOP);
            if let Some(floor) = self.floor.filter(|&floor| floor >= next) {
                return self.bisect(floor).map(Some);
            } else if self.passes(next, 0)? {
                return self.bisect(next).map(Some);
            }
            stride = (2 * stride).min(DOUBLING);
        }
        Ok(None)
    }

    fn bisect(&mut self, mut passed: i32) -> Result<i32, StudyError> {
        while passed + 1 < self.above && !self.reach.is_cut_short {
            let middle = passed.midpoint(self.above);
            if self.passes(middle, 0)? {
                passed = middle;
            }
        }
        Ok(passed)
    }

    /// Whether the run at `position` has the verdict on this rung. If not, the search stays below it.
    fn passes(&mut self, rung: i32, position: usize) -> Result<bool, StudyError> {
        let numbers = [self.numbers[position]];
        let played =
            match (self.runner).play(self.rehearsal, multiple(rung), &numbers, self.question) {
                Err(StudyError::Scenario(_)) => None,
                played => Some(played?),
            };
        let played = played.filter(|it| it.doubt.is_none());
        if let Some(played) = played
            .as_ref()
            .filter(|it| Some(it.verdict) <= self.question.aim)
        {
            self.steps = played.steps();
            return Ok(true);
        }
        self.above = rung;
        self.reach.is_cut_short = played.is_none();
        self.reach.limit = played.and_then(|it| limit(&it.variant));
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rungs_are_at_most_five_percent_apart() {
        assert_eq!([-TOP, 0, TOP].map(multiple), [0.01, 1.0, 100.0]);
        for rung in -TOP..TOP {
            let ratio = multiple(rung + 1) / multiple(rung);
            assert!(ratio > 1.0 && ratio < 1.0501, "{rung}: {ratio}");
        }
    }
}
