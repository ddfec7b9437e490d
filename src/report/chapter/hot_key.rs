//! One hot key: jitter moves the spike, and coalescing removes it.

use super::{POOL_COLUMNS, Plate, timeline_csv, words};
use crate::metrics::Metric;
use crate::report::chart::Chart;
use crate::report::lang::{Lang, say};
use crate::report::plot::{self, Quantity};
use crate::study::Comparison;

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let names = [
        words::fixed(lang),
        words::random(lang),
        say!(lang, "Coalesced", "合并回源"),
    ];
    let all = words::named(comparison, names);
    let [fixed, random, coalesced] = all
        .each_ref()
        .map(|series| words::measured(series, Metric::PeakDemand));
    let title = say!(
        lang,
        "When one hot key expires, jitter only moves the spike: {fixed} loads at once with a fixed TTL, \
         {random} with a random one, and {coalesced} with coalescing",
        "单个热点 key 过期，随机 TTL 只能推迟尖峰：固定 TTL 有 {fixed} 个请求同时回源，随机 TTL 仍有 {random} 个，\
         合并回源后只剩 {coalesced} 个",
    );
    let mut chart = Chart::titled(&title, lang);
    let jitter = words::jitter(words::policy(all[1].scenario).jitter, lang);
    let setup = words::setup(all[0].scenario, lang);
    chart.note(&say!(
        lang,
        "{setup} The random TTL adds {jitter}. Coalesced: one request loads the key, and the rest wait for its result.",
        "{setup}随机 TTL 的偏移为 {jitter}。合并回源：只放一个请求查库，其余请求等待它的结果。",
    ));
    plot::over_time(&mut chart, &all, &[(Quantity::Demand, 190.0)]);
    plot::close_ups(&mut chart, &all);
    Plate::new(
        "hot-key",
        chart,
        timeline_csv(comparison, .., &POOL_COLUMNS),
    )
}
