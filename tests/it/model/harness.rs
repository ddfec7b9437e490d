//! Builds scenarios piece by piece, runs them in this process and compares their metrics.

use std::fmt;
use std::ops::RangeInclusive;

use stampede_sim::{Metric, Run, Scenario, ScenarioFile};
use toml::{Table, Value};

use crate::support::Sandbox;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    FastForward,
    EveryRequest,
}

impl Mode {
    pub fn run(self, scenario: &Scenario, number: u32) -> Run {
        match self {
            Mode::FastForward => stampede_sim::run(scenario, number).unwrap(),
            Mode::EveryRequest => stampede_sim::run_every_request(scenario, number).unwrap(),
        }
    }
}

/// A scenario under construction. Settings are written as the inside of an inline TOML table.
#[derive(Clone, Default)]
pub struct Model {
    settings: Table,
    files: Vec<(&'static str, String)>,
}

/// A minute of the cache and database that most tests start from: the cache is cold, its TTL is
/// 10 s, and a query takes 1 s on one of 10 connections.
pub fn model(settings: &str) -> Model {
    Model::default()
        .with("duration = '1m', cache = { ttl = '10s', start = 'cold' }")
        .with("db = { pool = 10, latency = '1s' }")
        .with(settings)
}

/// That [`model`] under a log of requests: `"a: 0 1.5; b: 1"` asks for key `a` at 0 s and 1.5 s,
/// and for `b` at 1 s. Requests of one instant arrive in the order written.
pub fn reads(log: &str) -> Model {
    model("traffic.trace = { file = 'log.csv', format = 'csv' }").file("log.csv", &trace_of(log))
}

/// That [`model`] with a hundred keys that nobody reads.
pub fn idle(settings: &str) -> Model {
    model("traffic = { keys = 100, rate = 0 }").with(settings)
}

/// A log in which each of `keys` is read once, at `seconds`.
pub fn crowd(keys: u32, seconds: f64) -> String {
    let reads = (0..keys).map(|key| format!("k{key}: {seconds}"));
    reads.collect::<Vec<_>>().join("; ")
}

fn trace_of(log: &str) -> String {
    let mut reads = Vec::new();
    for (key, times) in log.split(';').map(|part| part.split_once(':').unwrap()) {
        let times = times.split_whitespace().map(|time| time.parse().unwrap());
        reads.extend(times.map(|time: f64| (time, key.trim())));
    }
    reads.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Off the whole second, so that equal times are not spread; an ignored write marks time 0.
    const ORIGIN: f64 = 0.000_123;
    let rows = (reads.iter()).map(|(time, key)| format!("{:.9},{key},get\n", ORIGIN + time));
    let (first_key, rows) = (reads[0].1, rows.collect::<String>());
    format!("time_s,key,op\n{ORIGIN},{first_key},set\n{rows}")
}

/// Asserts that after the reads of `log`, a request for key `a` is a hit until a nanosecond before
/// `seconds`, and no longer.
#[track_caller]
pub fn hits_end_at(seconds: f64, log: &str, settings: &str) {
    let hits = |probe: &str| {
        let probed = reads(&format!("{log}; a: {probe}")).with(settings);
        probed.figure("hits")
    };
    let without = hits("");
    let probes = [seconds - 1e-9, seconds].map(|time| hits(&time.to_string()) - without);
    assert_eq!(probes, [1.0, 0.0], "hits just before and at {seconds} s");
}

impl Model {
    /// Lays `settings` over the present ones, table by table.
    #[track_caller]
    pub fn with(&self, settings: &str) -> Self {
        let parsed = format!("settings = {{ {settings} }}").parse::<Table>();
        let mut model = self.clone();
        let parsed = parsed.unwrap_or_else(|error| panic!("{error}"));
        merge(&mut model.settings, parsed["settings"].as_table().unwrap());
        model
    }

    pub fn file(mut self, name: &'static str, content: &str) -> Self {
        self.files.push((name, content.to_owned()));
        self
    }

    pub fn settings(&self) -> &Table {
        &self.settings
    }

    /// A folder that holds the scenario as `s.toml`, and its data files.
    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::with(&self.settings.to_string());
        for (name, content) in &self.files {
            sandbox.write(name, content);
        }
        sandbox
    }

    #[track_caller]
    pub fn scenario(&self) -> Scenario {
        let sandbox = self.sandbox();
        match ScenarioFile::open(sandbox.path("s.toml")).and_then(|it| it.resolve("base", &[])) {
            Ok(scenario) => scenario,
            Err(error) => panic!("{error}\n{self}"),
        }
    }

    #[track_caller]
    pub fn run(&self) -> Run {
        Mode::FastForward.run(&self.scenario(), 1)
    }

    /// A metric of the first run.
    #[track_caller]
    pub fn figure(&self, name: &str) -> f64 {
        figure(&self.run(), name).unwrap_or_else(|| panic!("{name} is empty in\n{self}"))
    }

    /// A metric of the first `runs`, for scenarios too large to take request by request.
    #[track_caller]
    pub fn sample(&self, name: &str, runs: u32) -> Sample {
        let scenario = self.scenario();
        let measure = |number| figure(&Mode::FastForward.run(&scenario, number), name).unwrap();
        Sample((1..=runs).map(measure).collect())
    }

    /// The first run's modes, unless fast-forward does not apply and they are the same.
    fn modes(scenario: &Scenario) -> Vec<(Mode, Run)> {
        let first = Mode::FastForward.run(scenario, 1);
        if !first.fast_forwarded() {
            return vec![(Mode::EveryRequest, first)];
        }
        let second = Mode::EveryRequest.run(scenario, 1);
        vec![(Mode::FastForward, first), (Mode::EveryRequest, second)]
    }

    /// Asserts exact figures in both modes: `"hits = 2, first.hit_ratio = 2/3, age_max_s = empty"`.
    #[track_caller]
    pub fn gives(&self, figures: &str) -> &Self {
        for (mode, run) in Self::modes(&self.scenario()) {
            for (name, text) in figures.split(',').map(|it| it.split_once('=').unwrap()) {
                let found = figure(&run, name.trim());
                let agrees = match (found, number(text.trim())) {
                    (Some(found), Some(wanted)) => (found - wanted).abs() <= 1e-9 * wanted.abs(),
                    (found, wanted) => found == wanted,
                };
                assert!(agrees, "{mode:?}:{name}is {found:?}, not{text}, in\n{self}");
            }
        }
        self
    }

    /// Asserts that a metric of the first run lies in `range`, in both modes.
    #[track_caller]
    pub fn bounds(&self, name: &str, range: RangeInclusive<f64>) -> &Self {
        for (mode, run) in Self::modes(&self.scenario()) {
            let found = figure(&run, name).unwrap();
            println!("{mode:?}: {name} is {found}, against {range:?}");
            let is_inside = range.contains(&found);
            assert!(is_inside, "{mode:?}: {name} is {found} in\n{self}");
        }
        self
    }

    /// Asserts that the scenario is one that fast-forward takes on.
    #[track_caller]
    pub fn fast_forwards(&self) -> &Self {
        assert!(self.run().fast_forwarded(), "not fast-forwarded:\n{self}");
        self
    }

    /// Asserts that a metric's mean is `within` so much of `expected`, in both modes.
    #[track_caller]
    pub fn averages(&self, name: &str, expected: f64, within: f64) -> &Self {
        self.averages_by(name, |run| figure(run, name).unwrap(), expected, within)
    }

    /// Runs are added until the tolerance is five standard errors wide, so that a right model
    /// passes whatever the seed, and one that is off by twice the tolerance fails.
    #[track_caller]
    pub fn averages_by(
        &self,
        what: &str,
        measure: impl Fn(&Run) -> f64,
        expected: f64,
        within: f64,
    ) -> &Self {
        let scenario = self.scenario();
        for (mode, first) in Self::modes(&scenario) {
            let mut sample = Sample(vec![measure(&first)]);
            // A few runs can understate the error, so a miss is judged again on many.
            for least in [10, 200] {
                while sample.size() < least || 5.0 * sample.standard_error() > within {
                    assert!(sample.size() < 20_000, "{what} is too noisy in\n{self}");
                    let run = mode.run(&scenario, sample.size() + 1);
                    sample.0.push(measure(&run));
                }
                if (sample.mean() - expected).abs() <= within {
                    break;
                }
            }
            let (mean, runs) = (sample.mean(), sample.size());
            let result = format!("{mode:?}: {what} averages {mean:.5} over {runs} runs");
            println!("{result}, against {expected:.5}");
            let is_near = (mean - expected).abs() <= within;
            assert!(is_near, "{result}, not {expected} ± {within}, in\n{self}");
        }
        self
    }

    /// Asserts the variance from run to run of a metric that is near normal, in both modes. Over
    /// 300 runs, five standard errors are 41%.
    #[track_caller]
    pub fn has_variance(&self, name: &str, expected: f64) -> &Self {
        let scenario = self.scenario();
        for (mode, _) in Self::modes(&scenario) {
            let measure = |number| figure(&mode.run(&scenario, number), name).unwrap();
            let found = Sample((1..=300).map(measure).collect()).variance();
            let is_near = (found / expected - 1.0).abs() <= 0.41;
            assert!(is_near, "{mode:?}: {name} has a variance of {found}");
        }
        self
    }

    /// The same model, measured from `seconds` for a moment: `peak_entries` is what it holds then.
    pub fn at(&self, seconds: f64) -> Self {
        let micros = (seconds * 1e6).round() as u64;
        self.with(&format!("warmup = '{micros}us'"))
            .with(&format!("duration = '{}us'", micros + 1))
    }

    /// Asserts how many entries the shared cache holds at each of these seconds.
    #[track_caller]
    pub fn holds(&self, entries: &[(f64, u32)]) {
        for &(seconds, count) in entries {
            self.at(seconds).gives(&format!("peak_entries = {count}"));
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.settings)?;
        (self.files.iter()).try_for_each(|(name, content)| write!(f, "\n# {name}\n{content}"))
    }
}

fn merge(base: &mut Table, over: &Table) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => merge(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

/// `METRIC`, or `first.METRIC` and `second.METRIC` for those groups.
pub fn figure(run: &Run, name: &str) -> Option<f64> {
    let named = |name| Metric::named(name).unwrap_or_else(|| panic!("no metric {name}"));
    match name.split_once('.') {
        Some(("first", name)) => run.group_metric(0, named(name)),
        Some(("second", name)) => run.group_metric(1, named(name)),
        _ => run.metric(named(name)),
    }
}

fn number(text: &str) -> Option<f64> {
    match text.split_once('/') {
        Some((above, below)) => Some(number(above)? / number(below)?),
        None => (text != "empty").then(|| text.parse().unwrap()),
    }
}

pub struct Sample(pub Vec<f64>);

impl Sample {
    pub fn size(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / f64::from(self.size())
    }

    pub fn variance(&self) -> f64 {
        let mean = self.mean();
        let squares = self.0.iter().map(|value| (value - mean).powi(2));
        squares.sum::<f64>() / f64::from(self.size() - 1)
    }

    pub fn standard_error(&self) -> f64 {
        (self.variance() / f64::from(self.size())).sqrt()
    }
}
