//! What holds in every run of every scenario.

use stampede_sim::Metric::{self, *};
use stampede_sim::fact::Span;
use stampede_sim::{Run, Scenario};
use toml::{Table, Value};

use super::checker::Checker;
use super::harness::{Mode, Model};

/// In each list, no metric is greater than the next.
const RISING: [&[Metric]; 12] = [
    &[StaleHits, Hits, Succeeded],
    &[Rescued, Succeeded],
    &[DbDuplicates, DbQueries],
    &[PeakDbQps, DbQueries],
    &[MeanConnections, PeakConnections, PeakDemand],
    &[PeakQueue, PeakDemand],
    &[LongestSaturationS, SaturatedS],
    &[LatencyP50Ms, LatencyP99Ms, LatencyP999Ms, LatencyMaxMs],
    &[AgeP99S, AgeMaxS],
    &[HitRatio, SuccessRatio],
    &[ErrorRatio, WorstErrorRatio],
    &[LatencyP99Ms, WorstLatencyP99Ms],
];

/// Makes a run under the checker, and holds its metrics against each other.
pub fn checked_run(model: &Model, scenario: &Scenario, mode: Mode, number: u32) -> Run {
    let mut checker = Checker::new(stale_window(model.settings()));
    let every_request = mode == Mode::EveryRequest;
    let run = stampede_sim::run_observed(scenario, number, every_request, &mut checker).unwrap();
    if let Some(broken) = checker.finish().or_else(|| broken(&run, model.settings())) {
        panic!("{mode:?}, run {number}: it does not hold that {broken}, in\n{model}");
    }
    run
}

/// The longest of any layer, where each is written in `s` or `ms`.
fn stale_window(settings: &Table) -> Span {
    let windows = settings
        .values()
        .filter_map(|it| it.get("stale_while_revalidate")?.as_str());
    let spans = windows.map(|text| match text.strip_suffix("ms") {
        Some(millis) => Span::from_millis(millis.parse().unwrap()),
        None => Span::from_secs(text.trim_end_matches('s').parse().unwrap()),
    });
    spans.max().unwrap_or_default()
}

/// The first invariant of the metrics that `run` breaks.
fn broken(run: &Run, settings: &Table) -> Option<String> {
    let whole = |metric| run.metric(metric);
    let [first, second] = [0, 1].map(|group| move |metric| run.group_metric(group, metric));
    let parts = [Requests, Succeeded, Failed, Hits, Retries, DbQueries];
    let adds_up = |&metric: &Metric| {
        whole(metric) == first(metric).map(|count| count + second(metric).unwrap_or(0.0))
    };
    let unequal = parts.iter().find(|metric| !adds_up(metric));
    (unequal.map(|metric| format!("the groups' sum of {metric:?}")))
        .or_else(|| broken_in(whole))
        .or_else(|| broken_in(first))
        .or_else(|| broken_in(second))
        .or_else(|| past_a_limit(run, settings))
}

fn broken_in(value: impl Fn(Metric) -> Option<f64>) -> Option<String> {
    if value(Requests)? != value(Succeeded)? + value(Failed)? + value(Pending)? {
        return Some("requests = succeeded + failed + pending".to_owned());
    }
    for &metric in Metric::ALL {
        let is_share = metric.name().ends_with("_ratio") || metric == PeakCacheCpu;
        let range = 0.0..=if is_share { 1.0 } else { f64::MAX };
        if value(metric).is_some_and(|value| !range.contains(&value)) {
            return Some(format!("{metric:?} in {range:?}"));
        }
    }
    let mut pairs = RISING.iter().flat_map(|list| list.array_windows());
    let falls = |low, high| {
        value(low)
            .zip(value(high))
            .is_some_and(|(low, high)| low > high)
    };
    let [low, high] = pairs.find(|&&[low, high]| falls(low, high))?;
    Some(format!("{low:?} <= {high:?}"))
}

fn past_a_limit(run: &Run, settings: &Table) -> Option<String> {
    let events = settings.get("event").and_then(Value::as_table);
    let sets =
        || (events.into_iter().flat_map(Table::values)).filter_map(|it| it.get("set")?.as_table());
    let most = |section: &str, key: &str| {
        let values = sets()
            .chain([settings])
            .filter_map(|it| it.get(section)?.get(key)?.as_integer());
        values.max()
    };
    let instances = most("app", "instances").unwrap_or(1);
    let copies = if settings["db"].get("pool_per").is_some() {
        instances
    } else {
        1
    };
    let own_pool = || {
        settings
            .get("group")?
            .get("second")?
            .get("db")?
            .get("pool")?
            .as_integer()
    };
    let pools = copies * (1 + i64::from(own_pool().is_some()));
    let is_bounded = settings
        .get("app")
        .is_some_and(|it| it.get("workers").is_some());
    let limits = [
        (
            PeakConnections,
            most("db", "pool").map(|pool| (pool + own_pool().unwrap_or(0)) * copies),
        ),
        (PeakConnections, most("db", "max_connections")),
        (PeakQueue, most("db", "queue").map(|queue| queue * pools)),
        (
            PeakWorkers,
            most("app", "workers")
                .filter(|_| is_bounded)
                .map(|workers| workers * instances),
        ),
        (
            PeakBacklog,
            most("app", "queue").map(|queue| queue * instances),
        ),
        (PeakEntries, most("cache", "capacity")),
    ];
    limits.into_iter().find_map(|(metric, limit)| {
        (run.metric(metric)? > limit? as f64).then(|| format!("{metric:?} <= {limit:?}"))
    })
}
