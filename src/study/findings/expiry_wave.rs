//! Many keys expiring together, which jitter spreads.

use super::case::Trigger;
use super::strain::Strain;
use super::{Case, Finding};
use crate::scenario::{Action, Override, Start};
use crate::study::layers::guarding_layers;
use crate::study::remedy::{self, JITTER_WIDTHS, lifetime, round};
use crate::text::{clock, count};
use crate::time::Span;

pub(super) fn find(case: &Case<'_>) -> Option<Finding> {
    let (Some(Trigger::Expiries), Some(strain)) = (case.trigger, case.surge()) else {
        return None;
    };
    let (most, at) = strain.burst?;
    // Other keys queue up behind a herd, however gently they expire.
    let is_enough = strain.herd().is_none() || most * strain.query_time() >= strain.spare();
    if !strain.has_many_keys() || !is_enough {
        return None;
    }
    let (advice, settings) = drawn_already(case, strain)
        .or_else(|| exact_write(case, strain))
        .or_else(|| wider_jitter(case, strain))
        .unwrap_or_else(|| {
            let advice = "There is no room for wider jitter, so the pool must take the wave.";
            (advice, strain.room_for_peak())
        });
    Some(Finding {
        kind: "expiry_wave",
        title: "many keys expiring together",
        run: case.number,
        evidence: format!(
            "{} entries expired in the second from {}. {}",
            count(most),
            clock(at),
            strain.peak()
        ),
        advice: advice.to_owned(),
        settings,
    })
}

type Cure = (&'static str, Vec<Override>);

/// How long the wave's loads must be spread over, in seconds.
fn time_needed(case: &Case<'_>, strain: &Strain<'_>) -> f64 {
    let work = guarding_layers(case.scenario).map(|it| {
        let copies = case.scenario.storage(it.level).map_or(1, |it| it.copies);
        let (traffic, query_time) = (&it.group.traffic, it.group.query_time.mean_seconds());
        let duplicates = match it.layer.coalesce {
            Some(_) => 0.0,
            None => traffic.reads_at(strain.onset) * query_time,
        };
        (f64::from(traffic.keys) * f64::from(copies) + duplicates) * query_time
    });
    strain.time_for(work.sum())
}

fn wider_jitter(case: &Case<'_>, strain: &Strain<'_>) -> Option<Cure> {
    let lives = guarding_layers(case.scenario).map(|it| lifetime::shortest(it.layer));
    let wanted = time_needed(case, strain) / lives.min()?.seconds();
    let (narrow, wide) = JITTER_WIDTHS.split_at(JITTER_WIDTHS.partition_point(|&it| it < wanted));
    let mut cures = (wide.iter().chain(narrow.iter().rev()))
        .map(|&width| remedy::jitter(case.scenario, width, strain.onset));
    let settings = cures.find(|settings| !settings.is_empty())?;
    Some(("Jitter spreads such a wave.", settings))
}

/// The wave is one of a snapshot's, whose TTLs no setting changes.
fn drawn_already(case: &Case<'_>, strain: &Strain<'_>) -> Option<Cure> {
    let is_in_snapshot = guarding_layers(case.scenario).any(|it| {
        let Start::Snapshot(snapshot) = &it.layer.start else {
            return false;
        };
        let since = |after: Span| (strain.onset.since_start() - after).seconds().abs();
        strain.onset.since_start() < lifetime::shortest(it.layer)
            || snapshot.waves.iter().any(|wave| since(wave.after) <= 2.0)
    });
    let advice = "These TTLs are in the cache already, so jitter spreads only the waves that \
                  follow. Give the keys new TTLs beforehand, or let the pool take this wave.";
    is_in_snapshot.then(|| (advice, strain.room_for_peak()))
}

/// The wave is that of a `write` event with a TTL of its own.
fn exact_write(case: &Case<'_>, strain: &Strain<'_>) -> Option<Cure> {
    let event = case.scenario.event(strain.cause?.event?);
    let event = event.filter(|it| matches!(it.action, Action::Write { ttl: Some(_), .. }))?;
    let over = round::span_up(time_needed(case, strain).max(2.0 * event.over.seconds()));
    let advice = "A write with its own `ttl` takes no jitter: spread the writes, or leave the TTL \
                  to the layer and jitter that.";
    Some((advice, vec![Override::of_event(&event.name, "over", over)?]))
}
