//! The remedies of the database and the application.

use super::round;
use crate::metrics::{Metric, Run};
use crate::scenario::{App, OnTimeout, Override, Scenario};

/// Pools that hold `connections` between them, each grown by the same factor.
pub(in crate::study) fn pool(scenario: &Scenario, connections: f64) -> Vec<Override> {
    let phase = &scenario.initial;
    let larger = phase.pools.iter().filter_map(|pool| {
        let size = round::count_up(connections * f64::from(pool.size) / phase.connections() as f64);
        let path = pool.owner.map_or("db.pool".to_owned(), |it| {
            scenario.groups()[it].path_to("db.pool")
        });
        Override::proposed(&path, size).filter(|_| size > pool.size.into())
    });
    larger.collect()
}

pub(in crate::study) fn keep_abandoned_loads(scenario: &Scenario) -> Vec<Override> {
    let drops_them = scenario.app.timeout.is_some() && scenario.app.on_timeout != OnTimeout::Fill;
    let fill = Override::proposed("app.on_timeout", "fill").filter(|_| drops_them);
    fill.into_iter().collect()
}

/// Back-off, and a budget that would have refused most of the retries of `run`.
pub(in crate::study) fn calmer_retries(scenario: &Scenario, run: &Run) -> Vec<Override> {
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
