//! Which entry a full copy drops.

use super::harness::{Model, crowd, model, reads};

/// The same model beside so many idle keys that the layer keeps its entries behind a hash map.
fn among_many(model: &Model) -> Model {
    model
        .with("traffic.trace = 'none'")
        .with("group.first.traffic.trace = { file = 'log.csv', format = 'csv' }")
        .with("group.second.traffic = { keys = 300_000, rate = 0 }")
}

/// Asserts which of a, b and c a cache of two holds at 9 s, after `log` with instant queries.
#[track_caller]
fn keeps(kept: &str, log: &str, settings: &str) {
    for layout in [Model::clone, among_many] {
        let hits = |probe: &str| {
            let probed = reads(&format!("{log}; {probe}"));
            layout(
                &probed
                    .with("cache.capacity = 2, db.latency = 0")
                    .with(settings),
            )
            .figure("hits")
        };
        let without = hits("a:");
        let found = ["a", "b", "c"].map(|key| (key, hits(&format!("{key}: 9")) > without));
        let found = found
            .into_iter()
            .filter_map(|(key, hit)| hit.then_some(key));
        assert_eq!(found.collect::<String>(), kept);
    }
}

#[test]
fn lru_drops_the_entry_that_was_read_or_stored_longest_ago() {
    keeps("bc", "a: 0; b: 1; c: 3", "");
    keeps("ac", "a: 0 2; b: 1; c: 3", "");
    keeps("bc", "a: 0 1 2; b: 3 4; c: 5", "");
    keeps("ab", "a: 0 4; b: 1 3; c: 2", "");
}

#[test]
fn storing_over_an_entry_counts_as_a_use_but_not_as_a_hit() {
    // The second load of a ends after that of b.
    let log = "a: 0 0.5; b: 0.2; c: 3";
    keeps("ac", log, "db.latency = '1s'");
    let lfu = "db.latency = '1s', cache.eviction = 'lfu'";
    keeps("ac", log, lfu);
    keeps("bc", &format!("{log}; b: 1.3"), lfu);
}

#[test]
fn lfu_drops_the_entry_with_the_fewest_hits_and_breaks_ties_by_lru() {
    let lfu = "cache.eviction = 'lfu'";
    keeps("ac", "a: 0 1 2; b: 3 4; c: 5", lfu);
    keeps("ac", "a: 0 3; b: 1 2; c: 4", lfu);
    keeps("bc", "a: 0 2; b: 1 3; c: 4", lfu);
}

#[test]
fn lfu_forgets_the_hits_of_an_entry_that_has_gone() {
    let flushed = "cache.eviction = 'lfu', event.e = { at = '3s', flush = '100%' }";
    keeps("bc", "a: 0 1 2 6; b: 4 5; c: 7", flushed);
}

#[test]
fn volatile_ttl_drops_the_entry_that_expires_soonest_and_never_a_permanent_one() {
    let at_first = |ttl| {
        format!(
            "cache.eviction = 'volatile-ttl',
             event.e = {{ at = 0, for = '1500ms', set = {{ cache.ttl = '{ttl}' }} }}"
        )
    };
    keeps("bc", "a: 0 3; b: 2; c: 4", &at_first("10s"));
    keeps("ac", "a: 0; b: 2 3; c: 4", &at_first("20s"));
    keeps("ac", "a: 0; b: 2; c: 4", &at_first("never"));
    keeps("ab", "a: 0; b: 1; c: 4", &at_first("never"));
    let sliding = "cache = { eviction = 'volatile-ttl', sliding = true }";
    keeps("ac", "a: 0 3; b: 2; c: 4", sliding);
}

#[test]
fn random_eviction_spares_each_entry_alike() {
    // Each of three newcomers spares a with probability 3/4, though it is the least recently used.
    reads(&format!("a: 0 9; {}", crowd(6, 2.0)))
        .with("cache = { capacity = 4, eviction = 'random' }")
        .gives("peak_entries = 4")
        .averages("hits", 27.0 / 64.0, 0.1);
}

#[test]
fn an_expired_entry_takes_up_room_only_while_a_stale_window_lasts() {
    let small = reads("a: 0; b: 12").with("cache.capacity = 1");
    small.gives("evictions = 0");
    let stale = small.with("cache.stale_if_error = '5s'");
    stale.gives("evictions = 1, peak_entries = 1");
    stale.with("warmup = '14s'").gives("evictions = 0");
}

#[test]
fn under_uniform_traffic_every_policy_hits_by_the_share_of_keys_that_a_copy_holds() {
    for eviction in ["lru", "lfu", "random", "volatile-ttl"] {
        model("traffic = { keys = 20, rate = 200 }, duration = '5s', db.latency = 0")
            .with("cache = 'none', app.instances = 3")
            .with("local = { ttl = '1m', start = 'batch', capacity = 8 }")
            .with(&format!("local.eviction = '{eviction}'"))
            .averages("hit_ratio", 0.4, 0.025);
    }
}

#[test]
fn copies_behind_a_hash_map_each_load_every_key_once() {
    // Each of 5 keys is read some 40 times at each of 3 instances.
    model("group.first.traffic = { keys = 5, rate = 300 }, duration = '2s', db.latency = 0")
        .with("group.second.traffic = { keys = 300_000, rate = 0 }, app.instances = 3")
        .with("cache = 'none', local = { ttl = '1m', capacity = 5 }")
        .gives("db_queries = 15");
}

#[test]
fn two_hundred_small_copies_of_a_million_keys_are_an_ordinary_scenario() {
    model("traffic = { keys = 1e6, rate = 1000 }, duration = '1s', app.instances = 200")
        .with("local = { ttl = '5s', capacity = 1000 }, cache = 'none'")
        .bounds("requests", 840.0..=1160.0);
}
