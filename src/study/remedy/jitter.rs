//! Wider jitter. It lengthens TTLs where it can, since that adds no queries. It shortens them where
//! longer ones would break the budget, or move a wave past the end of the run and so hide it.
//! Where neither way has room enough alone, it goes both ways.

use super::{Ladder, lifetime, round};
use crate::scenario::{Action, Amendment, Event, Level, Lifetime, Override, Scenario, Start};
use crate::study::layers::{GroupLayer, layers, timing_layers};
use crate::time::{Instant, Span};

/// The widths worth trying, as shares of the TTL.
const JITTER_WIDTHS: [f64; 7] = [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0];

const SAYS: &str = "Jitter spreads such a wave.";

/// No jitter shortens a TTL by more than this share.
const DEEPEST_CUT: f64 = 0.5;

/// `wanted` is the share of the TTL that seems to be needed, and `trouble_at` the moment of a wave that
/// must stay within the run.
pub(in crate::study) fn jitter(
    scenario: &Scenario,
    wanted: f64,
    trouble_at: Instant,
) -> Option<Ladder> {
    let step = |width| widened(scenario, timing_layers(scenario), width, trouble_at);
    Ladder::sized("jitter", SAYS, &JITTER_WIDTHS, wanted, step)
}

/// The same for one layer, though its expiries do not as a rule reach the database.
pub(in crate::study) fn jitter_in(
    scenario: &Scenario,
    level: Level,
    trouble_at: Instant,
) -> Option<Ladder> {
    let step = |width| {
        widened(
            scenario,
            layers(scenario).filter(|it| it.level == level),
            width,
            trouble_at,
        )
    };
    Ladder::sized("jitter", SAYS, &JITTER_WIDTHS, 0.2, step)
}

/// Spreads every expiry of those layers over `width` of its TTL.
fn widened<'a>(
    scenario: &'a Scenario,
    layers: impl Iterator<Item = GroupLayer<'a>>,
    width: f64,
    trouble_at: Instant,
) -> Vec<Override> {
    let spreads = layers.map(|at| Spread {
        scenario,
        at,
        width,
        trouble_at,
    });
    let (mut amendments, mut freed_events) = (Vec::new(), Vec::new());
    for spread in spreads {
        let obstacles = spread.obstacles();
        let writes: Vec<_> = spread.exact_writes().collect();
        let Some(widened) = spread.widened() else {
            continue;
        };
        amendments.extend(widened.into_iter().chain(obstacles));
        freed_events.extend(writes);
    }
    freed_events.sort_unstable();
    freed_events.dedup();
    let events = freed_events.into_iter();
    let mut overrides = scenario.amended(amendments);
    overrides.extend(events.filter_map(|name| Override::of_event(name, "ttl", "none")));
    overrides
}

struct Spread<'a> {
    scenario: &'a Scenario,
    at: GroupLayer<'a>,
    width: f64,
    trouble_at: Instant,
}

/// The ends of a jitter, as shares of the TTL.
#[derive(Clone, Copy)]
struct JitterRange {
    low: f64,
    high: f64,
}

impl<'a> Spread<'a> {
    /// Each jitter in use that is too narrow, the layer's own and its rules'. `None` if no entry
    /// expires, or there is no room for this width.
    fn widened(&self) -> Option<Vec<Amendment>> {
        let policy = &self.at.layer.ttl;
        let mut own = Vec::new();
        let mut users = Vec::new();
        for nth in (0..=policy.rules.len()).filter(|&nth| policy.reaches(nth)) {
            let rule = policy.rules.get(nth).cloned().unwrap_or_default();
            let ttl = rule.ttl.unwrap_or(policy.base);
            let jitter = rule.jitter.unwrap_or(policy.jitter);
            if rule.skip || ttl == Span::FOREVER || ttl == Span::ZERO {
                continue;
            }
            if rule.jitter.is_none() {
                own.push(Lifetime { ttl, jitter });
            } else {
                let index = self
                    .scenario
                    .rule_index(self.at.index, self.at.level, nth)?;
                let key = format!("rules.{index}.jitter");
                users.push((key, vec![Lifetime { ttl, jitter }]));
            }
        }
        users.extend((!own.is_empty()).then(|| ("jitter".to_owned(), own)));
        let mut amendments = Vec::new();
        for (key, lifetimes) in &users {
            let longest = *lifetimes.iter().max_by_key(|it| it.ttl)?;
            let now = self.in_effect(longest);
            if now.high - now.low < self.width * (1.0 + now.high.min(0.0)) - 1e-6 {
                amendments.push(self.at.set(key, self.choose(now, lifetimes)?.spelt()));
            }
        }
        (!users.is_empty()).then_some(amendments)
    }

    /// The part of a jitter that `respect_budget` leaves.
    fn in_effect(&self, Lifetime { ttl, jitter }: Lifetime) -> JitterRange {
        let limit = self.at.layer.age_limit.unwrap_or(Span::FOREVER) - ttl;
        let [low, high] =
            [jitter.low, jitter.high].map(|end| end.of(ttl).min(limit).seconds() / ttl.seconds());
        JitterRange { low, high }
    }

    fn choose(&self, now: JitterRange, lifetimes: &[Lifetime]) -> Option<JitterRange> {
        let ttls = || lifetimes.iter().map(|it| it.ttl);
        let upward = JitterRange {
            high: now.low + self.width,
            ..now
        };
        if ttls().all(|ttl| self.may_lengthen(ttl, now, upward)) {
            return Some(upward);
        }
        let longest = 1.0 + now.high.min(0.0);
        let downward = JitterRange {
            low: now.high - self.width * longest,
            ..now
        };
        let may_shorten = |range: &JitterRange| {
            let is_moderate = 1.0 + range.low >= longest * (1.0 - DEEPEST_CUT) - 1e-9;
            is_moderate && ttls().all(|ttl| self.may_shorten(ttl, *range))
        };
        let both_ways = [0.25, 0.5, 0.75].map(|below| JitterRange {
            low: now.low - below * self.width,
            high: upward.high - below * self.width,
        });
        let mut both_ways = both_ways.into_iter().filter(may_shorten);
        Some(downward).filter(may_shorten).or_else(|| {
            both_ways.find(|&range| ttls().all(|ttl| self.may_lengthen(ttl, now, range)))
        })
    }

    fn may_lengthen(&self, ttl: Span, now: JitterRange, wider: JitterRange) -> bool {
        let GroupLayer { group, layer, .. } = self.at;
        let longest = layer.ttl.rounded(ttl.scaled(1.0 + wider.high));
        let added = (longest - ttl.scaled(1.0 + now.high)).scaled(group.path().count() as f64);
        // The last keys to expire must have the time to be asked for and loaded.
        let aftermath = ttl.scaled(0.05) + Span::from_seconds(group.query_time.mean_seconds());
        let stays = |(stored, cycles): (Instant, f64)| {
            stored + longest.scaled(cycles) + aftermath < self.scenario.end()
        };
        added <= lifetime::room_in_budget(group)
            && longest <= layer.age_limit.unwrap_or(Span::FOREVER)
            && self.waves(ttl.scaled(1.0 + now.low)).all(stays)
    }

    /// A wave can hide in the warm-up too.
    fn may_shorten(&self, ttl: Span, wider: JitterRange) -> bool {
        let measured_from = Instant::START + self.scenario.warmup;
        self.waves(ttl).all(|(stored, cycles)| {
            stored + ttl.scaled((1.0 + wider.low) * cycles) >= measured_from
        })
    }

    /// The waves that the run measures: when many keys were last stored together, and how many
    /// TTLs later they first expire past the warm-up.
    fn waves(&self, ttl: Span) -> impl Iterator<Item = (Instant, f64)> {
        let scenario = self.scenario;
        let too_late = scenario.end() - ttl;
        // Longer TTLs would let a hot key of a steady start go through the run without expiring.
        let is_steady = matches!(self.at.layer.start, Start::Steady);
        let events = self
            .events()
            .filter_map(move |event| Some(event.schedule.last_before(too_late)? + event.over));
        let changes = scenario.phases().skip(1).map(|(at, _)| at);
        let last_change = changes.filter(|&at| at < too_late).last();
        let policy = &self.at.layer.ttl;
        let longest = policy.longest(policy.base).unwrap_or(ttl).max(ttl);
        let trouble = Some(self.trouble_at - longest).filter(|&at| at >= Instant::START);
        let stores = events.chain(
            [Some(Instant::START), last_change, trouble]
                .into_iter()
                .flatten(),
        );
        stores.filter_map(move |stored| {
            let unmeasured = scenario.warmup.seconds() - stored.seconds();
            let cycles = (unmeasured / ttl.seconds()).ceil().max(1.0);
            let is_seen = cycles == 1.0 && (is_steady || stored > Instant::START)
                || stored + ttl.scaled(cycles) < scenario.end();
            is_seen.then_some((stored, cycles))
        })
    }

    fn events(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let group = self.at.index;
        let events = self.scenario.events.iter();
        events.filter(move |event| event.group.is_none_or(|only| only == group))
    }

    /// Settings that would bring jittered expiries together again.
    fn obstacles(&self) -> Vec<Amendment> {
        let policy = &self.at.layer.ttl;
        let coarse = policy.base.scaled(self.width / 10.0).max(Span::SECOND);
        let obstacles = [
            (policy.jitter_per_shard, "jitter_per", "key"),
            (policy.align.is_some(), "align_expiry", "none"),
            (policy.round > Some(coarse), "round_ttl", "1s"),
        ];
        let present = obstacles.into_iter().filter(|(present, ..)| *present);
        present
            .map(|(_, key, value)| self.at.set(key, value))
            .collect()
    }

    /// The `write` events whose own `ttl` is the layer's, and so does nothing but keep jitter off.
    fn exact_writes(&self) -> impl Iterator<Item = &'a str> {
        let exact = self.events().filter(|event| {
            let base = Some(self.at.layer.ttl.base);
            event.level == self.at.level
                && matches!(event.action, Action::Write { ttl, .. } if ttl == base)
        });
        exact.map(|event| event.name.as_str())
    }
}

impl JitterRange {
    fn spelt(self) -> String {
        match [self.low, self.high].map(round::share) {
            [low, high] if low == "0%" => high,
            [low, high] => format!("{low}..{high}"),
        }
    }
}
