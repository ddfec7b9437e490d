//! Fast-forward and `--every-request` agree in distribution on every metric of random scenarios,
//! and every run keeps the invariants.
//!
//! `STAMPEDE_CASES` and `STAMPEDE_FIRST_CASE` choose other scenarios, and `STAMPEDE_RUNS` makes
//! the first look at each one closer.

use std::ops::Range;

use rayon::prelude::*;
use stampede_sim::{Metric, Run, Scenario};

use super::harness::{Mode, Model, Sample, figure, model};
use super::invariants::checked_run;
use super::random_scenario::random_scenario;

/// A difference must show in each of these rounds, on fresh runs: so many times the first round's,
/// and so many standard deviations. Chance alone gets through all four less than once in 10¹².
/// With 24 runs at first, a shift by a metric's own deviation is found four times in five.
const ROUNDS: [(u32, f64); 4] = [(1, 2.3), (2, 2.6), (8, 3.5), (32, 5.0)];

pub const CASES: u64 = 240;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

pub fn cases() -> Range<u64> {
    let first = setting("STAMPEDE_FIRST_CASE", 0);
    first..first + setting("STAMPEDE_CASES", CASES)
}

#[test]
fn the_two_modes_agree_on_random_scenarios() {
    let outcomes: Vec<_> = cases().into_par_iter().map(compare_modes).collect();
    let compared = outcomes.iter().flatten().count();
    println!("{compared} of {} were fast-forwarded", outcomes.len());
    assert!(compared >= outcomes.len() / 2);
    let faults = outcomes.into_iter().flatten().filter_map(Result::err);
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// `None` if fast-forward does not apply.
fn compare_modes(case: u64) -> Option<Result<(), String>> {
    let model = random_scenario(case);
    let scenario = model.scenario();
    let first = checked_runs(&model, &scenario, Mode::FastForward, 1..4);
    if !first[0].fast_forwarded() {
        return None;
    }
    let runs = |mode, numbers| checked_runs(&model, &scenario, mode, numbers);
    let differences = differences(|numbers: Range<u32>| {
        [Mode::FastForward, Mode::EveryRequest].map(|mode| runs(mode, numbers.clone()))
    });
    Some(match &differences[..] {
        [] => Ok(()),
        _ => Err(format!(
            "case {case}: {}\n{}",
            differences.join("\n"),
            model.settings()
        )),
    })
}

fn checked_runs(model: &Model, scenario: &Scenario, mode: Mode, numbers: Range<u32>) -> Vec<Run> {
    numbers
        .map(|number| checked_run(model, scenario, mode, number))
        .collect()
}

/// The metrics that differ between two sides, given a way to make runs of both by their numbers.
fn differences(runs: impl Fn(Range<u32>) -> [Vec<Run>; 2]) -> Vec<String> {
    // Fast-forward only estimates the workers that hits hold, which `workers.rs` tests.
    let names = (Metric::ALL.iter().filter(|&&it| it != Metric::PeakWorkers))
        .flat_map(|metric| ["", "first.", "second."].map(|of| format!("{of}{}", metric.name())));
    let mut suspects: Vec<_> = names
        .flat_map(|name| [Aspect::Level, Aspect::Spread].map(|aspect| (name.clone(), aspect)))
        .collect();
    let (mut next, mut findings) = (1, Vec::new());
    for (factor, deviations) in ROUNDS {
        let numbers = next..next + factor * setting("STAMPEDE_RUNS", 24) as u32;
        next = numbers.end;
        let sides = runs(numbers);
        findings.clear();
        suspects.retain(|(name, aspect)| {
            let [one, other] = sides.each_ref().map(|runs| values(runs, name));
            let z = aspect.z_score(&one, &other);
            if z.abs() > deviations {
                let [one, other] = [one, other]
                    .map(Sample)
                    .map(|it| (it.mean(), it.variance().sqrt()));
                findings.push(format!(
                    "{name} {aspect:?}: {one:.5?} against {other:.5?}, z = {z:.1}"
                ));
            }
            z.abs() > deviations
        });
        if suspects.is_empty() {
            break;
        }
    }
    findings
}

/// An empty metric ranks below all others. Single precision keeps rounding from breaking ties.
fn values(runs: &[Run], name: &str) -> Vec<f64> {
    let value = |run| f64::from(figure(run, name).unwrap_or(-1.0) as f32);
    runs.iter().map(value).collect()
}

#[derive(Clone, Copy, Debug)]
enum Aspect {
    Level,
    /// The distance from the median.
    Spread,
}

impl Aspect {
    /// Wilcoxon's rank sum in standard deviations, which assumes nothing about the distribution.
    fn z_score(self, one: &[f64], other: &[f64]) -> f64 {
        let sorted = |values: &[f64]| {
            let mut values = values.to_vec();
            values.sort_by(f64::total_cmp);
            values
        };
        let mut all = [one, other].concat();
        if all.iter().all(|&value| value == all[0]) {
            return 0.0;
        }
        if let Aspect::Spread = self {
            let median = sorted(&all)[one.len()];
            all.iter_mut().for_each(|it| *it = (*it - median).abs());
        }
        let order = sorted(&all);
        let rank = |value: &f64| {
            order.partition_point(|it| it < value) + order.partition_point(|it| it <= value)
        };
        let ranks = Sample(all.iter().map(|value| rank(value) as f64).collect());
        let excess = Sample(ranks.0[..one.len()].to_vec()).mean() - ranks.mean();
        excess / ranks.standard_error()
    }
}

#[test]
fn the_comparison_finds_a_ttl_that_is_off_by_a_twentieth() {
    let scenarios = ["2s", "2100ms"].map(|ttl| {
        model("traffic = { keys = 4, rate = 40 }, duration = '12s', db.latency = 0")
            .with(&format!("cache.ttl = '{ttl}'"))
            .scenario()
    });
    let found = differences(|numbers| {
        let runs = |scenario| {
            numbers
                .clone()
                .map(move |n| Mode::FastForward.run(scenario, n))
        };
        scenarios.each_ref().map(|it| runs(it).collect())
    });
    assert!(found.iter().any(|it| it.starts_with("age_max_s Level")));
    assert!(!found.iter().any(|it| it.starts_with("requests")));
}
