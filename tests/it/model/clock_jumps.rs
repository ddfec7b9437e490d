//! A jump of a layer's clock. Entries start as a batch, and so would expire at 10 s.

use super::harness::{hits_end_at, idle, model, reads};

fn jump(at: &str, by: &str, more: &str) -> String {
    format!(
        "event.e = {{ at = '{at}', clock_jump = '{by}' }}, cache = {{ start = 'batch', {more} }}"
    )
}

#[test]
fn a_jump_moves_stored_expiries_and_no_later_ones() {
    hits_end_at(7.0, "a: 0", &jump("2s", "3s", ""));
    hits_end_at(13.0, "a: 0", &jump("2s", "-3s", ""));
    hits_end_at(19.0, "a: 8", &jump("2s", "3s", ""));
    idle(&jump("2s", "1d", "ttl = 'never'")).holds(&[(50.0, 100)]);
}

#[test]
fn what_a_jump_expires_counts_as_expiring_then() {
    let jumped = idle(&jump("2s", "1h", "jitter = '100%'"));
    jumped.at(2.0).gives("peak_expiries_per_s = 100");
    jumped.holds(&[(1.9, 100), (2.1, 0)]);
}

#[test]
fn a_jump_moves_stale_windows_timers_and_alignment() {
    let stale = "stale_while_revalidate = '5s'";
    hits_end_at(12.0, "a: 0", &jump("2s", "3s", stale));
    hits_end_at(6.0, "a: 0", &jump("2s", "9s", stale));

    let timed = |by| idle(&jump("2s", by, "refresh_timer = '3s'")).with("traffic.keys = 1");
    timed("3s").at(4.0).gives("db_queries = 1");
    timed("6s").at(2.0).gives("db_queries = 1");
    timed("-3s").at(10.0).gives("db_queries = 1");
    // An entry that the jump expires has no timer left, though its stale window keeps it.
    timed("9s")
        .with("cache.stale_if_error = '5s'")
        .gives("db_queries = 0");

    // Stored at 9 s, which is 12 s by the layer's clock; 25 s by that clock is 22 s.
    hits_end_at(22.0, "a: 8", &jump("2s", "3s", "align_expiry = '5s'"));
}

#[test]
fn a_jump_moves_neither_ages_nor_locks() {
    reads("a: 5")
        .with(&jump("2s", "3s", ""))
        .gives("age_max_s = 5");
    let lock = "coalesce = 'fleet', lock.ttl = '2s'";
    reads("a: 20 20.75")
        .with(&jump("20500ms", "1h", lock))
        .gives("db_queries = 1");
}

#[test]
fn a_jump_back_revives_nothing() {
    reads("a: 13")
        .with(&jump("12s", "-1m", ""))
        .gives("hits = 0");
    let stale = jump("12s", "-1m", "stale_while_revalidate = '5s'");
    reads("a: 13").with(&stale).gives("stale_hits = 1");
    idle(&stale)
        .with("warmup = '11s'")
        .gives("peak_expiries_per_s = 0");

    // That window ended at 15 s, though the other still holds the entry.
    let windows = "stale_while_revalidate = '5s', stale_if_error = '1m'";
    reads("a: 17")
        .with(&jump("16s", "-1m", windows))
        .gives("hits = 0");
}

#[test]
fn a_jump_wakes_sleeping_keys_sooner_or_later() {
    let hot = |by| {
        model("traffic = { keys = 1, rate = 500 }, db.latency = 0, duration = '14s'")
            .with(&jump("2s", by, ""))
    };
    hot("3s").fast_forwards().bounds("age_max_s", 6.9..=7.0);
    hot("-3s").bounds("age_max_s", 12.9..=13.0);
}

#[test]
fn a_jump_leaves_the_other_layers_alone() {
    reads("a: 5")
        .with(&jump("2s", "1h", ""))
        .with("local = { ttl = '10s', start = 'batch' }, event.e.layer = 'local'")
        .gives("local_hit_ratio = 0, cache_hit_ratio = 1");
}
