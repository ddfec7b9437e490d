//! A value's way through several layers, its age, and the budget for that age.

use super::harness::{hits_end_at, model, reads};

#[test]
fn a_request_meets_edge_local_and_cache_in_turn_and_fills_those_it_passed() {
    // Answered by the database, the edge, the local layer, the cache, the edge and the database.
    reads("a: 0 2 4 7 8 13")
        .with("edge.ttl = '2s', local.ttl = '5s'")
        .gives("edge_hit_ratio = 2/6, local_hit_ratio = 1/4, cache_hit_ratio = 1/3")
        .gives("hits = 4, db_queries = 2, age_max_s = 8");
}

#[test]
fn lookups_add_up_on_the_way_down() {
    let slow = "edge = { ttl = '2s', latency = '1ms' }, local = { ttl = '5s', latency = '20ms' },
                cache.latency = '300ms'";
    reads("a: 0 4")
        .with(slow)
        .gives("latency_max_ms = 1321, latency_p50_ms = 21, hits = 1");
}

#[test]
fn each_site_and_instance_has_its_own_copy() {
    let copies = model("traffic = { keys = 2, rate = 200 }, duration = '5s', db.latency = 0")
        .with("cache = 'none', app.instances = 4");
    copies.with("local.ttl = '1m'").gives("db_queries = 8");
    copies
        .with("edge = { ttl = '1m', sites = 3 }")
        .gives("db_queries = 6");
    // Site and instance are drawn apart, so one site's requests reach every instance.
    copies
        .with("local.ttl = '1m', edge = { ttl = '10ms', sites = 4 }")
        .gives("db_queries = 8");
}

#[test]
fn the_shared_caches_metrics_leave_out_the_other_layers() {
    reads("a: 0; b: 0")
        .with("local = { ttl = '2s', capacity = 1 }, cache.ttl = 'never'")
        .gives("evictions = 0, peak_expiries_per_s = 0, peak_entries = 2");
}

#[test]
fn a_stale_answer_fills_the_upper_layer_for_its_full_ttl() {
    let stale = "cache = { start = 'batch', stale_while_revalidate = '5s' }, local.ttl = '20s'";
    hits_end_at(32.0, "a: 12", stale);
    reads("a: 12 30")
        .with(stale)
        .gives("stale_ratio = 1/2, stale_hits = 1, age_max_s = 30");
}

#[test]
fn a_minute_over_five_minutes_serves_values_of_nearly_six_unless_the_budget_is_respected() {
    let layers = "local.ttl = '60s', cache = { ttl = '300s', start = 'batch' }, duration = '1h',
                  traffic.stale_budget = '300s', db.latency = '10ms'";
    let respecting = "local.respect_budget = true, cache.respect_budget = true";

    let paper = reads("a: 299.5 359").with(layers);
    paper.gives("age_max_s = 359, over_budget_ratio = 1/2");
    paper.with(respecting).gives("age_max_s = 299.5");

    let busy = model("traffic = { keys = 20, rate = 10 }, app.instances = 5").with(layers);
    busy.fast_forwards().bounds("age_max_s", 350.0..=360.01);
    busy.with(respecting)
        .bounds("age_max_s", 299.0..=300.0)
        .gives("over_budget_ratio = 0");
}

#[test]
fn a_value_as_old_as_the_budget_is_within_it() {
    reads("a: 0 5 5.000000001 6")
        .with("traffic.stale_budget = '5s'")
        .gives("over_budget_ratio = 2/4");
}

#[test]
fn respecting_the_budget_cuts_the_ttl_the_stale_windows_and_a_slide() {
    let within = |budget, more| format!("traffic.stale_budget = '{budget}', cache = {{ {more} }}");
    hits_end_at(6.0, "a: 0", &within("6s", "respect_budget = true"));
    hits_end_at(4.0, "a: 0", &within("6s", "respect_budget = '2s'"));
    hits_end_at(11.0, "a: 0", &within("1m", "respect_budget = true"));
    let revalidating = "respect_budget = true, stale_while_revalidate = '1m'";
    hits_end_at(13.0, "a: 0", &within("13s", revalidating));
    let sliding = "respect_budget = true, sliding = true";
    hits_end_at(13.0, "a: 0 9", &within("13s", sliding));
    reads("a: 0 12")
        .with(&within(
            "13s",
            "respect_budget = true, stale_if_error = '1m'",
        ))
        .with("event.e = { at = '5s', set = { db.errors = '100%' } }")
        .gives("failed = 1");
}

#[test]
fn a_value_that_is_already_past_the_budget_is_served_but_not_stored() {
    reads("a: 0")
        .with("traffic.stale_budget = '1s', cache.respect_budget = true")
        .gives("succeeded = 1, peak_entries = 0, peak_expiries_per_s = 0");
}

#[test]
fn a_hit_is_judged_when_its_lookup_ends() {
    // Requests of the first 8 s are answered, each a second after it came.
    model("traffic = { keys = 1, rate = 200, stale_budget = '7s' }, duration = '9s'")
        .with("cache = { start = 'batch', latency = '1s' }")
        .with("event.e = { at = '5s', change = '100%' }")
        .fast_forwards()
        .gives("latency_p50_ms = 1000")
        .averages("pending", 200.0, 20.0)
        .averages("outdated_ratio", 4.0 / 8.0, 0.025)
        .averages("over_budget_ratio", 2.0 / 8.0, 0.025)
        .averages("age_max_s", 8.995, 0.008);
}
