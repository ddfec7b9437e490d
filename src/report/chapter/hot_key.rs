//! One hot key: jitter moves the spike, and coalescing removes it.

use super::{POOL_COLUMNS, Plate, timeline_csv, words};
use crate::metrics::Metric;
use crate::report::chart::Chart;
use crate::report::lang::{Lang, say};
use crate::report::plot::{self, Quantity, TimePlot};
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
    let jitter = words::jitter_of(all[1].scenario, lang);
    chart.note(&words::setup(all[0].scenario, lang));
    chart.note(&say!(
        lang,
        "Random: {jitter}. Coalesced: one request loads the key from the database, and the rest wait for its result.",
        "随机 TTL 的偏移为 {jitter}。合并回源：只放行一个请求查询数据库，其余请求等待它的结果。",
    ));
    // The spikes may fall within a pixel of each other, so each variant has a lane of its own.
    let demand = TimePlot::new(&chart, &all, Quantity::Demand, 84.0);
    let lanes = all.iter().enumerate().map(|(index, series)| {
        let (name, quantity) = (&series.name, Quantity::Demand.name(lang).to_lowercase());
        let heading = say!(lang, "{name}: {quantity}", "{name}：{quantity}");
        demand.panel(index..index + 1).headed(heading)
    });
    chart.grid(lanes, 1);
    plot::close_ups(&mut chart, &all);
    let csv = timeline_csv(comparison, .., &POOL_COLUMNS);
    Plate::new("hot-key", chart, csv)
}
