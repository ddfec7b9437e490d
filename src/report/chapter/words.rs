//! Phrases that several figures share.

use crate::metrics::Metric;
use crate::report::chart::Pen;
use crate::report::format::{count, number};
use crate::report::lang::{Lang, say};
use crate::report::plot::Series;
use crate::scenario::{Jitter, Offset, Scenario, TtlPolicy};
use crate::study::Comparison;
use crate::time::{Instant, Span};

/// A figure's variants under these names, one for each.
pub(super) fn named<const N: usize>(
    comparison: &Comparison,
    names: [String; N],
) -> [Series<'_>; N] {
    assert_eq!(comparison.variants.len(), N, "each variant needs a name");
    std::array::from_fn(|index| {
        let (variant, name) = (&comparison.variants[index], names[index].clone());
        Series::new(variant, name, Pen::series(index))
    })
}

pub(super) fn fixed(lang: Lang) -> String {
    say!(lang, "Fixed TTL", "固定 TTL")
}

pub(super) fn random(lang: Lang) -> String {
    say!(lang, "Random TTL", "随机 TTL")
}

/// A count of the run that the figure shows.
pub(super) fn measured(series: &Series, metric: Metric) -> String {
    count(series.run.figure(metric))
}

pub(super) fn policy(scenario: &Scenario) -> &TtlPolicy {
    let cache = scenario.groups()[0].path().next_back();
    &cache.expect("the chapter's scenarios have a cache").1.ttl
}

/// The chapter gives its TTLs in seconds.
pub(super) fn seconds(span: Span, lang: Lang) -> String {
    let seconds = count(span.seconds());
    say!(lang, "{seconds}\u{a0}s", "{seconds}\u{a0}秒")
}

pub(super) fn query_time(scenario: &Scenario, lang: Lang) -> String {
    let millis = number(scenario.groups()[0].query_time.mean_seconds() * 1e3);
    say!(lang, "{millis}\u{a0}ms", "{millis}\u{a0}毫秒")
}

pub(super) fn pool_size(scenario: &Scenario) -> f64 {
    scenario.initial.connections() as f64
}

/// Queries per second with every connection busy.
pub(super) fn capacity(scenario: &Scenario) -> f64 {
    pool_size(scenario) / scenario.groups()[0].query_time.mean_seconds()
}

/// `+10–30%`, or `+0–600 s`.
pub(super) fn jitter(Jitter { low, high }: Jitter, lang: Lang) -> String {
    let low = match low {
        Offset::Share(share) => number(share * 100.0),
        Offset::Fixed(span) => count(span.seconds()),
    };
    match high {
        Offset::Share(share) => format!("+{low}–{}%", number(share * 100.0)),
        Offset::Fixed(span) => format!("+{low}–{}", seconds(span, lang)),
    }
}

/// The jitter of the cache's TTL.
pub(super) fn jitter_of(scenario: &Scenario, lang: Lang) -> String {
    jitter(policy(scenario).jitter, lang)
}

/// A count to stand before its noun. Chinese counts in ten thousands, and has no space after those.
pub(super) fn how_many(value: f64, lang: Lang) -> String {
    match lang {
        Lang::En => count(value),
        Lang::Zh if value > 0.0 && value % 1e4 == 0.0 => count(value / 1e4) + " 万",
        Lang::Zh => count(value) + " ",
    }
}

/// The sentence that says what was simulated.
pub(super) fn setup(scenario: &Scenario, lang: Lang) -> String {
    let traffic = &scenario.groups()[0].traffic;
    let (keys, zipf) = (how_many(traffic.keys.into(), lang), traffic.zipf);
    let keys = match traffic.keys {
        1 => say!(lang, "one key", "1 个 key"),
        _ => say!(
            lang,
            "{keys} keys (Zipf {zipf:.1}) written at 0",
            "{keys}个 key（Zipf {zipf:.1}）同时写入"
        ),
    };
    let rate = how_many(traffic.rate_at(Instant::START), lang);
    let ttl = seconds(policy(scenario).base, lang);
    let query = query_time(scenario, lang);
    let pool = count(pool_size(scenario));
    say!(
        lang,
        "Simulated: {keys}, {rate}\u{a0}requests/s, TTL\u{a0}{ttl}, {query} queries, pool\u{a0}of\u{a0}{pool}.",
        "模拟条件：{keys}，每秒 {rate}次请求，TTL\u{a0}{ttl}，查询耗时 {query}，连接池上限\u{a0}{pool}。",
    )
}
