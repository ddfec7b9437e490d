//! The remedies of the application.

use super::{Ladder, round, setting};
use crate::metrics::{Metric, Run};
use crate::scenario::{Amendment, App, OnTimeout, Override, Reading, Scenario};

pub(in crate::study) fn keep_abandoned_loads(scenario: &Scenario) -> Option<Ladder> {
    let drops_them = scenario.app.timeout.is_some() && scenario.app.on_timeout != OnTimeout::Fill;
    let says = "Store the loads that outlast their callers, so that the cache can refill.";
    Ladder::new(
        "on_timeout",
        says,
        drops_them.then(|| setting("app.on_timeout", "fill")),
    )
}

pub(in crate::study) fn calmer_retries(scenario: &Scenario, run: &Run) -> Option<Ladder> {
    let calmer = backoff_and_budget(scenario, run);
    let fewer = [
        calmer.clone(),
        setting("app.retries", scenario.app.retries / 2),
    ]
    .concat();
    let steps = [calmer, fewer]
        .into_iter()
        .filter(|_| run.figure(Metric::Retries) > 0.0);
    let ladder = Ladder::new(
        "backoff",
        "Back-off delays the retries, and a budget caps them.",
        steps,
    )?;
    Some(Ladder {
        likely: 0,
        ..ladder
    })
}

pub(in crate::study) fn retry(scenario: &Scenario) -> Option<Ladder> {
    let more = [1, 3].into_iter().filter(|&it| it > scenario.app.retries);
    Ladder::new(
        "retries",
        "A retry saves a request from a stray failure.",
        more.map(|it| setting("app.retries", it)),
    )
}

/// `needed` is the time in seconds that an attempt takes.
pub(in crate::study) fn longer_deadline(scenario: &Scenario, needed: f64) -> Option<Ladder> {
    let longer = [2.0, 5.0, 10.0]
        .map(|it| round::span_up(it * needed))
        .into_iter();
    let steps = longer.filter(|&it| scenario.app.timeout.is_some_and(|now| now < it));
    let ladder = Ladder::new(
        "timeout",
        "The deadline must leave the time for it.",
        steps.map(|it| setting("app.timeout", it)),
    )?;
    Some(Ladder {
        likely: 0,
        ..ladder
    })
}

pub(in crate::study) fn more_workers(scenario: &Scenario) -> Option<Ladder> {
    let workers = f64::from(scenario.initial.fleet.workers?);
    let step = |times: f64| setting("app.workers", round::count_up(times * workers));
    Ladder::sized(
        "workers",
        "It takes more workers.",
        &[1.5, 2.0, 3.0, 5.0, 10.0],
        3.0,
        step,
    )
}

pub(in crate::study) fn shorter_backlog(scenario: &Scenario) -> Option<Ladder> {
    let workers = u64::from(scenario.initial.fleet.workers?);
    let caps = [4 * workers, workers]
        .into_iter()
        .filter(|&it| scenario.app.queue.is_none_or(|now| it < now));
    let says =
        "A short backlog turns some requests away at once, so that the others are still in time.";
    Ladder::new("app_queue", says, caps.map(|it| setting("app.queue", it)))
}

pub(in crate::study) fn breaker(scenario: &Scenario) -> Option<Ladder> {
    let step = [
        setting("app.breaker.failures", 5),
        setting("app.breaker.open", "3s"),
    ]
    .concat();
    let says = "A breaker fails loads at once while the database is in trouble, which leaves the workers to the hits.";
    Ladder::new(
        "breaker",
        says,
        scenario.app.breaker.is_none().then_some(step),
    )
}

pub(in crate::study) fn batching(scenario: &Scenario) -> Option<Ladder> {
    let pages = scenario
        .groups()
        .iter()
        .map(|it| it.traffic.fan_out)
        .enumerate();
    let unbatched = pages.filter(|(_, it)| it.keys > 1 && it.mode != Reading::Batch);
    let amendments = unbatched.map(|(group, _)| Amendment {
        group,
        section: "traffic",
        key: "fan_out.mode".to_owned(),
        value: "batch".to_owned(),
    });
    Ladder::new(
        "batch",
        "One query can load all the keys that a page misses.",
        [scenario.amended(amendments)],
    )
}

/// Back-off, and a budget that would have refused most of the retries of `run`.
fn backoff_and_budget(scenario: &Scenario, run: &Run) -> Vec<Override> {
    const BUDGETS: [f64; 7] = [0.1, 0.05, 0.02, 0.01, 0.005, 0.001, 0.0001];
    let app = &scenario.app;
    if run.figure(Metric::Retries) == 0.0 {
        return Vec::new();
    }
    let mut settings = Vec::new();
    if app.backoff.is_none() {
        let query_times = scenario
            .groups()
            .iter()
            .map(|it| it.query_time.mean_seconds());
        let attempt = app.timeout.map(|timeout| timeout.seconds());
        let base = attempt.unwrap_or(2.0 * query_times.fold(0.0, f64::max));
        let pauses = [("app.backoff.base", base), ("app.backoff.cap", 10.0 * base)];
        settings.extend(pauses.map(|(path, it)| Override::proposed(path, round::span_up(it))));
    }
    let measured = run.seconds_after(scenario.warmup);
    let trouble = run.evidence.trouble.map(|it| (it.to - it.from).seconds());
    let retrying = trouble
        .unwrap_or(measured)
        .max(App::BUDGET_WINDOW.seconds())
        .min(measured);
    let used = run.figure(Metric::Retries) / (run.figure(Metric::Requests) * retrying / measured);
    let most = used.min(app.retry_budget.unwrap_or(used)) / 3.0;
    let budget = BUDGETS.into_iter().find(|&budget| budget <= most);
    settings.extend(budget.map(|it| Override::proposed("app.retry_budget", round::share(it))));
    settings.into_iter().flatten().collect()
}
