//! The architecture diagram, with the rates of each variant's worst second on its arrows.

use super::{Plate, words};
use crate::metrics::TimelineRow;
use crate::report::chart::{Align, Canvas, Chart, Color, Font, Pen, Rect};
use crate::report::csv::{self, Sheet};
use crate::report::format::count;
use crate::report::lang::{Lang, say};
use crate::report::plot::Series;
use crate::study::Comparison;
use crate::time::Instant;

const COLUMN_GAP: f64 = 36.0;
const HEADING_HEIGHT: f64 = 50.0;
const ARROW_LENGTH: f64 = 58.0;
/// The shaft of the arrow that carries every request.
const WIDEST_ARROW: f64 = 34.0;
/// Of clients, cache, pool and database.
const BOX_HEIGHTS: [f64; 4] = [36.0, 56.0, 112.0, 56.0];

/// One variant's half of the diagram.
struct Half<'a> {
    series: &'a Series<'a>,
    at: Instant,
    row: TimelineRow,
    lang: Lang,
}

pub(super) fn draw(comparison: &Comparison, lang: Lang) -> Plate {
    let jitter = words::jitter(words::policy(&comparison.variants[1].scenario).jitter, lang);
    let all = words::named(
        comparison,
        [
            words::fixed(lang),
            say!(lang, "Random TTL, {jitter}", "随机 TTL：{jitter}"),
        ],
    );
    let halves = [0, 1].map(|index| {
        let (at, row) = comparison.variants[index].worst_row();
        Half {
            series: &all[index],
            at,
            row,
            lang,
        }
    });
    let [fixed, random] = halves.each_ref().map(Half::summary);
    let title = say!(
        lang,
        "The worst second: a fixed TTL has {fixed}; a random TTL has {random}",
        "压力最大的一秒：固定 TTL 下 {fixed}；随机 TTL 下 {random}",
    );
    let mut chart = Chart::titled(&title, lang);
    let setup = words::setup(all[0].scenario, lang);
    chart.note(&say!(
        lang,
        "{setup} The worst second is the one with the most misses. An arrow's width is its rate.",
        "{setup}图中为各自回源最多的那一秒，箭头的宽度与流量成正比。"
    ));

    chart.gap();
    let (canvas, area) =
        chart.strip(HEADING_HEIGHT + BOX_HEIGHTS.iter().sum::<f64>() + 3.0 * ARROW_LENGTH);
    let width = (area.width() - COLUMN_GAP) / 2.0;
    let loads = halves
        .iter()
        .map(|half| half.row.queue_max as f64)
        .fold(words::pool_size(all[0].scenario), f64::max);
    for (half, left) in halves.iter().zip([area.left, area.right - width]) {
        half.draw(
            canvas,
            Rect::sized((left, area.top), width, area.height()),
            loads,
        );
    }
    Plate::new("flow", chart, data(comparison, &halves))
}

impl Half<'_> {
    fn misses(&self) -> u64 {
        self.row.requests - self.row.hits
    }

    fn summary(&self) -> String {
        let (misses, waiting) = (
            count(self.misses() as f64),
            count(self.row.queue_max as f64),
        );
        match self.row.queue_max {
            0 => say!(
                self.lang,
                "{misses} misses and none waiting",
                "{misses} 个请求回源，无需排队"
            ),
            _ => say!(
                self.lang,
                "{misses} misses and up to {waiting} loads waiting",
                "{misses} 个请求回源，最多 {waiting} 个排队"
            ),
        }
    }

    /// `loads` is what the full length of the pool's gauges stands for.
    fn draw(&self, canvas: &mut Canvas, area: Rect, loads: f64) {
        let (lang, middle) = (self.lang, area.centre().0);
        let at = lang.moment(self.at);
        let heading = Font::TITLE.colored(self.series.pen.color.legible());
        canvas.text(
            (middle, area.top + 12.0),
            &self.series.name,
            Font {
                size: 16.0,
                ..heading
            },
            Align::Centre,
        );
        let when = say!(lang, "the second from {at}", "{at}起的一秒");
        canvas.text((middle, area.top + 34.0), &when, Font::NOTE, Align::Centre);

        let mut top = area.top + HEADING_HEIGHT;
        let boxes = BOX_HEIGHTS.map(|height| {
            let part = Rect::sized((area.left, top), area.width(), height);
            top = part.bottom + ARROW_LENGTH;
            part
        });
        self.parts(canvas, boxes, loads);
        self.arrows(canvas, boxes);
    }

    fn parts(&self, canvas: &mut Canvas, [clients, cache, pool, database]: [Rect; 4], loads: f64) {
        let (lang, scenario) = (self.lang, self.series.scenario);
        let expired = count(self.row.expiries as f64);
        let (query, capacity) = (
            words::query_time(scenario, lang),
            count(words::capacity(scenario)),
        );
        part(canvas, clients, &say!(lang, "Clients", "客户端"), None);
        let expiries = say!(lang, "{expired} keys expire", "{expired} 个 key 过期");
        part(canvas, cache, &say!(lang, "Cache", "缓存"), Some(&expiries));
        let limit = say!(
            lang,
            "{query} a query, so at most {capacity} a second",
            "单次查询 {query}，每秒最多 {capacity} 次"
        );
        part(
            canvas,
            database,
            &say!(lang, "Database", "数据库"),
            Some(&limit),
        );
        part(canvas, pool, &say!(lang, "Connection pool", "连接池"), None);

        let size = words::pool_size(scenario);
        let (busy, waiting) = (self.row.connections_max as f64, self.row.queue_max as f64);
        let [most, of, queued] = [busy, size, waiting].map(count);
        let gauges = [
            (
                waiting,
                0.0,
                say!(
                    lang,
                    "up to {queued} loads waiting",
                    "最多 {queued} 个回源请求排队"
                ),
            ),
            (
                busy,
                size,
                say!(
                    lang,
                    "up to {most} of {of} connections in use",
                    "最多占用 {most} 个连接（上限 {of}）"
                ),
            ),
        ];
        for (top, (level, room, text)) in [pool.top + 40.0, pool.top + 78.0].into_iter().zip(gauges)
        {
            let left = pool.left + 14.0;
            let bar = |count: f64| {
                Rect::sized(
                    (left, top + 11.0),
                    (pool.width() - 28.0) * count / loads,
                    12.0,
                )
            };
            let text = if level == 0.0 {
                say!(lang, "no load waits", "无需排队")
            } else {
                text
            };
            canvas.text((left, top), &text, Font::LABEL, Align::Left);
            canvas.block(bar(room), Color::RULE.tint(0.5));
            canvas.block(bar(level), self.series.pen.color);
        }
    }

    fn arrows(&self, canvas: &mut Canvas, [clients, cache, pool, _]: [Rect; 4]) {
        let (lang, row) = (self.lang, self.row);
        let arrow = |canvas: &mut Canvas,
                     x: f64,
                     (from, to): (f64, f64),
                     rate: u64,
                     what: String,
                     color| {
            let shaft = WIDEST_ARROW * rate as f64 / row.requests as f64;
            draw_arrow(canvas, x, (from, to), shaft, color);
            let (left, middle) = (x + WIDEST_ARROW / 2.0 + 14.0, f64::midpoint(from, to));
            canvas.text(
                (left, middle - 10.0),
                &count(rate as f64),
                Font::HEADING,
                Align::Left,
            );
            canvas.text((left, middle + 10.0), &what, Font::NOTE, Align::Left);
        };
        let down = |part: Rect| (part.bottom + 3.0, part.bottom + ARROW_LENGTH - 3.0);
        let (x, color) = (clients.left + 56.0, self.series.pen.color);
        let (from, to) = down(clients);
        arrow(
            canvas,
            x,
            (from, to),
            row.requests,
            say!(lang, "requests/s", "次请求/秒"),
            Color::RULE,
        );
        arrow(
            canvas,
            x + 165.0,
            (to, from),
            row.hits,
            say!(lang, "hits/s", "次命中/秒"),
            Color::RULE,
        );
        arrow(
            canvas,
            x,
            down(cache),
            self.misses(),
            say!(lang, "misses/s", "次回源/秒"),
            color,
        );
        arrow(
            canvas,
            x,
            down(pool),
            row.db_queries,
            say!(lang, "queries/s", "次查询/秒"),
            color,
        );
    }
}

/// A box with its name, and a line beneath it.
fn part(canvas: &mut Canvas, area: Rect, name: &str, detail: Option<&str>) {
    canvas.block(area, Color::WASH);
    canvas.outline(area, Pen::solid(Color::RULE, 1.0));
    canvas.text(
        (area.centre().0, area.top + 18.0),
        name,
        Font::HEADING,
        Align::Centre,
    );
    if let Some(detail) = detail {
        canvas.text(
            (area.centre().0, area.top + 39.0),
            detail,
            Font::LABEL,
            Align::Centre,
        );
    }
}

/// An upright arrow, `from` one height `to` another.
fn draw_arrow(canvas: &mut Canvas, x: f64, (from, to): (f64, f64), shaft: f64, color: Color) {
    let (half, barb) = (shaft / 2.0, shaft / 2.0 + 7.0);
    let neck = to - 16.0_f64.copysign(to - from);
    let side = |sign: f64| {
        [
            (x + sign * half, from),
            (x + sign * half, neck),
            (x + sign * barb, neck),
        ]
    };
    let corners = side(-1.0)
        .into_iter()
        .chain([(x, to)])
        .chain(side(1.0).into_iter().rev());
    canvas.polygon(corners.collect::<Vec<_>>(), color);
}

fn data(comparison: &Comparison, halves: &[Half]) -> Vec<u8> {
    let mut sheet = Sheet::new([
        "variant",
        "time_s",
        "requests",
        "hits",
        "misses",
        "expiries",
        "db_queries",
        "connections_max",
        "queue_max",
    ]);
    for (variant, half) in comparison.variants.iter().zip(halves) {
        let row = half.row;
        let counts = [
            row.requests,
            row.hits,
            half.misses(),
            row.expiries,
            row.db_queries,
            row.connections_max,
            row.queue_max,
        ];
        let labels = [csv::name(&variant.label), half.at.seconds().to_string()];
        sheet.row(
            labels
                .into_iter()
                .chain(counts.map(|count| count.to_string())),
        );
    }
    sheet.finish()
}
