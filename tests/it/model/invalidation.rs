//! Source changes, the deletes that they send, versions, and rows that do not exist.

use super::harness::{Model, hits_end_at, idle, model, reads};

const CHANGE_AT_5: &str = "event.change = { at = '5s', change = '100%' }";

/// A load reads version 10 at 1 s and ends at 6 s. Version 11 appears at 2 s, and a quicker load
/// stores it at 4 s.
fn race(more_reads: &str) -> Model {
    reads(&format!("a: 1 3; {more_reads}"))
        .with("event.ten = { at = 0, every = '1ms', times = 10, change = '100%' }")
        .with("event.eleven = { at = '2s', change = '100%' }")
        .with("event.slow = { at = 0, for = '2s', set = { db.latency = '5s' } }")
}

#[test]
fn a_slow_load_of_version_10_overwrites_11_unless_versions_are_checked() {
    race("a: 5").gives("hits = 1, outdated_ratio = 1/3");
    race("a: 7").gives("hits = 1, outdated_ratio = 2/3, age_max_s = 6");
    race("a: 7")
        .with("cache.version_check = true")
        .gives("hits = 1, outdated_ratio = 1/3, age_max_s = 5");
}

#[test]
fn a_fill_of_the_newest_version_is_stored_again() {
    let checked = "cache.version_check = true, event.e = { at = 0, change = '100%' }";
    hits_end_at(11.5, "a: 0 0.5", checked);
}

#[test]
fn a_delete_that_overtakes_a_load_is_in_vain_unless_versions_are_checked() {
    let overtaken = reads("a: 0 2")
        .with("cache.invalidation = {}, event.e = { at = '500ms', change = '100%' }");
    overtaken.gives("hits = 1, outdated_ratio = 1, invalidation_lag_p99_ms = 0");
    overtaken
        .with("cache.version_check = true")
        .gives("hits = 0, outdated_ratio = 1/2");
}

#[test]
fn a_late_delete_drops_a_current_entry_unless_versions_are_checked() {
    let late = "cache.invalidation.delay = '5s', event.e = { at = 0, change = '100%' }";
    hits_end_at(5.0, "a: 1", late);
    hits_end_at(12.0, "a: 1", &format!("{late}, cache.version_check = true"));
}

#[test]
fn a_copy_remembers_versions_through_a_flush_or_eviction_but_not_a_restart() {
    let checked =
        race("a: 7").with("cache = 'none', local = { ttl = '10s', version_check = true }");
    checked
        .with("event.e = { at = '5s', flush = '100%', layer = 'local' }")
        .gives("hits = 0");
    checked
        .with("event.e = { at = '5s', restart = '100%' }")
        .gives("hits = 1, outdated_ratio = 2/3");
    race("a: 7; b: 4")
        .with("cache = { version_check = true, capacity = 1 }")
        .gives("hits = 0");
}

#[test]
fn a_restart_forgets_the_versions_that_deletes_told_of() {
    let told = race("a: 7; b: 1 3 7")
        .with("cache = 'none', local = { ttl = '10s', version_check = true, invalidation = {} }");
    told.with("event.e = { at = '5s', flush = '100%', layer = 'local' }")
        .gives("hits = 0");
    told.with("event.e = { at = '5s', restart = '100%' }")
        .gives("hits = 2");
}

#[test]
fn a_delete_arrives_after_its_delay_and_takes_the_stale_windows_too() {
    for more in ["stale_while_revalidate = '1m'", "version_check = true"] {
        let late = format!("{CHANGE_AT_5}, cache = {{ invalidation.delay = '2s', {more} }}");
        hits_end_at(7.0, "a: 0", &late);
        let log = reads("a: 0 4.9 5 6").with(&late);
        log.gives("outdated_ratio = 2/4, invalidation_lag_p99_ms = 2000");
        log.with("duration = '7s'")
            .gives("invalidation_lag_p99_ms = empty");
    }
}

#[test]
fn with_every_delete_lost_the_ttl_heals_each_key() {
    let lost = format!("{CHANGE_AT_5}, cache.invalidation.loss = '100%'");
    reads("a: 0 6 10.9 11 13")
        .with(&lost)
        .gives("outdated_ratio = 2/5, invalidation_lag_p99_ms = empty");

    // The batch expires evenly from 10 s to 20 s.
    let healing = model("traffic = { keys = 200, rate = 400 }, db.latency = 0")
        .with("cache = { start = 'batch', jitter = '100%' }")
        .with(&lost);
    let during = |from, to| healing.with(&format!("warmup = '{from}s', duration = '{to}s'"));
    during(5, 10).fast_forwards().gives("outdated_ratio = 1");
    during(12, 14).averages("outdated_ratio", 0.7, 0.05);
    during(20, 25).gives("outdated_ratio = 0");
}

#[test]
fn a_delete_in_the_shared_cache_alone_leaves_local_copies_outdated() {
    let layers = format!("{CHANGE_AT_5}, local.ttl = '8s', cache.invalidation = {{}}");
    reads("a: 0 6 8.9 9")
        .with(&layers)
        .gives("outdated_ratio = 2/4, db_queries = 2");
    let busy = model("traffic = { keys = 5, rate = 200 }, app.instances = 4, db.latency = 0")
        .with(&layers)
        .with("warmup = '5s', duration = '8s'");
    busy.fast_forwards().gives("outdated_ratio = 1");
    busy.with("local.invalidation = {}")
        .gives("outdated_ratio = 0, db_queries = 5");
}

#[test]
fn loss_is_drawn_for_each_copy() {
    model("traffic = { keys = 1, rate = 2000 }, app.instances = 400, db.latency = 0")
        .with("cache = 'none', warmup = '1s', duration = '2s'")
        .with("local = { ttl = '1m', start = 'batch', invalidation.loss = '30%' }")
        .with("event.e = { at = '1s', change = '100%' }")
        // Four standard deviations.
        .bounds("outdated_ratio", 0.2..=0.4);
}

#[test]
fn a_duplicate_draws_its_own_delay_and_a_lost_delete_has_none() {
    let halfway = |channel| {
        idle("traffic.keys = 400, cache.start = 'batch'")
            .with(CHANGE_AT_5)
            .with("cache.invalidation.delay = { min = '0s', max = '2s' }")
            .with(&format!("cache.invalidation = {{ {channel} }}"))
            .at(6.0)
    };
    halfway("").averages("peak_entries", 200.0, 15.0);
    halfway("duplicate = '50%'").averages("peak_entries", 150.0, 15.0);
    halfway("duplicate = '100%', loss = '50%'").averages("peak_entries", 250.0, 15.0);
}

#[test]
fn missing_rows_are_spread_evenly_over_the_ranks() {
    let batch = idle("cache.start = 'batch', traffic.missing = '29%'");
    batch.holds(&[(0.0, 71)]);
    let negative = batch.with("cache.negative_ttl = '3s'");
    negative.holds(&[(2.9, 100), (3.0, 71)]);
    // Of a half, the second key is missing and the first is not.
    let half = "traffic.missing = '50%'";
    reads("a: 0 2; b: 0.1").with(half).gives("hits = 1");
    reads("a: 0; b: 0.1 2")
        .with(half)
        .gives("hits = 0, succeeded = 3");
}

#[test]
fn no_such_row_is_stored_for_exactly_the_negative_ttl() {
    let negative = "traffic.missing = '100%', cache.negative_ttl = '3s'";
    let and = |more| format!("{negative}, {more}");
    hits_end_at(4.0, "a: 0", &and("cache.jitter = '50%'"));
    hits_end_at(4.0, "a: 0", &and("cache.rules = [{ store = false }]"));
    let write = "event.e = { at = '5s', write = '100%', ttl = '20s' }";
    hits_end_at(8.0, "a: 6", &and(write));
}

#[test]
fn a_change_creates_a_missing_row() {
    let created = format!("traffic.missing = '100%', {CHANGE_AT_5}");
    hits_end_at(17.0, "a: 0 6", &created);
    reads("a: 0 6")
        .with(&created)
        .with("cache.negative_ttl = '1m'")
        .gives("hits = 1, outdated_ratio = 1/2");
}
