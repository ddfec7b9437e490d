//! A layer so full that its capacity, and not the TTL, decides how long entries live.

use super::{Case, Finding};
use crate::scenario::Level;
use crate::study::layers::last_layers;
use crate::study::remedy::{Ladder, lifetime, round, setting};
use crate::text::{count, percent};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    Level::ALL
        .into_iter()
        .rev()
        .find_map(|level| at(case, level))
}

/// A small layer in front of a larger one is meant to evict, so only a last layer counts.
fn at(case: &Case<'_>, level: Level) -> Option<Finding> {
    let (scenario, evidence) = (case.scenario, &case.run.evidence);
    let storage = scenario.storage(level)?;
    let capacity = f64::from(storage.capacity?);
    let lives = last_layers(scenario).filter(|it| it.level == level);
    let lives = lives.filter(|it| lifetime::shortest(it.layer) < Span::FOREVER);
    let life = lives.map(|it| lifetime::longest(it.layer)).max()?;
    let evicted = evidence.fresh_evictions[level as usize] as f64;
    let stored = evidence.fills[level as usize] as f64;
    if evicted < (stored / 3.0).max(20.0) {
        return None;
    }
    let keys = f64::from(scenario.keys_in(level));
    let measured = case.run.seconds_after(scenario.warmup);
    let stored_per_life = stored / f64::from(storage.copies) / measured * life.seconds();
    let (path, wanted) = (
        format!("{}.capacity", level.name()),
        stored_per_life / capacity,
    );
    let step = |times: f64| setting(&path, (round::count_up(times * capacity) as f64).min(keys));
    let sizes = [2.0, 4.0, 10.0, 30.0, (keys / capacity).max(30.0)];
    let larger = Ladder::sized("capacity", "It takes a larger layer.", &sizes, wanted, step);
    let evidence = format!(
        "[{}] holds {} of {} keys, and evicted {} entries before their TTL ended: {} of those that it stored.",
        level.name(),
        count(capacity),
        count(keys),
        count(evicted),
        percent((evicted / stored).min(1.0)),
    );
    let finding = case.note("evictions", "evictions undoing the TTL", evidence);
    Some(
        finding
            .warning_that("A longer TTL does little for entries that are evicted first.")
            .cured_by([larger]),
    )
}

/// For the case of one spell too.
pub(super) fn more_capacity(case: &Case<'_>) -> Option<Ladder> {
    find(case)?.remedies.pop()
}
