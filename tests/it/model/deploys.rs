//! Instances that are down for a while, added or removed.

use super::harness::{Model, model, reads};

fn warm(settings: &str) -> Model {
    model("cache = { ttl = 'never', start = 'batch' }, traffic = { keys = 10, rate = 40 }")
        .with(settings)
}

#[test]
fn an_instance_that_is_down_finishes_what_it_has_begun_and_takes_nothing_new() {
    reads("a: 0 2 3.5; b: 0.1")
        .with("app.workers = 1, event.e = { at = '500ms', restart = '100%', down = '3s' }")
        .gives("failed = 1, succeeded = 3, hits = 1");
    // What it stored meanwhile goes with the old process.
    reads("a: 0 5")
        .with("cache = 'none', local.ttl = '1m', event.e = { at = '500ms', restart = '100%', down = '3s' }")
        .gives("db_queries = 2");
}

#[test]
fn the_others_share_its_requests() {
    // For 30 s one worker is offered a load of 1, and turns away half. Before, each of two turns away a third.
    warm("app = { instances = 2, workers = 1, queue = 0, work = '25ms' }")
        .with("event.e = { at = '30s', restart = '50%', down = '30s' }")
        .fast_forwards()
        .averages("failed", 1200.0 / 3.0 + 1200.0 / 2.0, 20.0);
    warm("app.instances = 3, local.ttl = '1h', event.e = { at = '10s', restart = '100%', over = '30s', down = '9s' }")
        .fast_forwards()
        .gives("failed = 0")
        .averages("requests", 2400.0, 40.0);
}

#[test]
fn a_new_instance_has_an_empty_local_layer_and_a_pool_of_its_own() {
    let scaled = warm(
        "cache = 'none', local = { ttl = 'never', start = 'batch', coalesce = 'instance' }",
    )
    .with(
        "db = { pool = 1, pool_per = 'instance' }, event.e = { at = '10s', set.app.instances = 3 }",
    );
    scaled.gives("db_queries = 20, peak_connections = 2");
    scaled
        .with("event.e = { for = '15s', every = '30s' }")
        .gives("db_queries = 40");
}

#[test]
fn an_instance_that_is_removed_reloads_nothing() {
    // Both timers fire at 9 s. After that only the first instance reloads, at 19 s and every 10 s.
    model("traffic = { keys = 1, rate = 0 }, cache = 'none', app.instances = 2")
        .with("local = { ttl = '10s', start = 'batch', refresh_timer = '1s' }, event.e = { at = '9500ms', set.app.instances = 1 }")
        .gives("db_queries = 7");
}
