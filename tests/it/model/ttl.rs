//! How long a stored value lives: jitter, floors, rounding, rules and sliding.

use super::harness::{Model, hits_end_at, model, reads};

/// A thousand keys stored at 0 and never read.
fn batch(settings: &str) -> Model {
    model("traffic = { keys = 1000, rate = 0 }, cache.start = 'batch'").with(settings)
}

#[test]
fn each_spelling_of_jitter_spreads_expiries_evenly_over_its_range() {
    for (jitter, from, to) in [
        ("20%", 10.0, 12.0),
        ("4s", 10.0, 14.0),
        ("±30%", 7.0, 13.0),
        ("+-2s", 8.0, 12.0),
        ("10%..30%", 11.0, 13.0),
        ("-10%..0%", 9.0, 10.0),
    ] {
        let spread = batch(&format!("cache.jitter = '{jitter}'"));
        spread.holds(&[(from - 0.001, 1000), (to + 0.001, 0)]);
        let quarter = spread.at(from + (to - from) / 4.0);
        quarter.averages("peak_entries", 750.0, 25.0);
    }
}

#[test]
fn a_ttl_of_never_does_not_end_and_one_of_zero_serves_nothing() {
    reads("a: 0 31000000")
        .with("duration = '365d', cache = { ttl = 'never', jitter = '10%' }")
        .gives("hits = 1, peak_expiries_per_s = 0");
    reads("a: 0 1 2").with("cache.ttl = 0").gives("hits = 0");
}

#[test]
fn an_entry_with_a_ttl_of_zero_is_stored_and_expires() {
    reads("a: 0")
        .with("cache.ttl = 0")
        .gives("peak_expiries_per_s = 1");
}

#[test]
fn the_floor_comes_after_jitter_and_before_rounding() {
    let short = "cache.jitter = '-8s..-7s', cache.min_ttl = '4s'";
    hits_end_at(5.0, "a: 0", short);
    hits_end_at(7.0, "a: 0", &format!("{short}, cache.round_ttl = '3s'"));
    hits_end_at(11.0, "a: 0", "cache.min_ttl = '4s'");
}

#[test]
fn rounding_goes_up_and_leaves_a_multiple_alone() {
    hits_end_at(13.0, "a: 0", "cache.round_ttl = '3s'");
    hits_end_at(11.0, "a: 0", "cache.round_ttl = '5s'");
}

#[test]
fn alignment_rounds_the_moment_of_expiry() {
    hits_end_at(15.0, "a: 0", "cache.align_expiry = '5s'");
    hits_end_at(15.0, "a: 4", "cache.align_expiry = '5s'");
    hits_end_at(20.0, "a: 4.001", "cache.align_expiry = '5s'");
}

#[test]
fn a_duplicate_load_stores_anew_even_if_that_shortens_the_ttl() {
    hits_end_at(11.5, "a: 0 0.5", "");
    let cut = "event.e = { at = '1200ms', set = { cache.ttl = '2s' } }";
    hits_end_at(3.5, "a: 0 0.5", cut);
}

#[test]
fn an_entry_expires_however_often_others_are_overwritten() {
    // So many void expiries are pruned before their time.
    model("cache.start = 'batch', group.first.traffic = { keys = 10, rate = 0 }, warmup = '10s'")
        .with("group.second = { traffic = { keys = 1000, rate = 0 }, cache.ttl = '20s' }")
        .with("event.e = { at = 0, every = '1ms', times = 270, group = 'second', write = '100%' }")
        .gives("peak_entries = 1000");
}

#[test]
fn the_first_rule_whose_conditions_all_hold_applies() {
    let rules = "cache.rules = [
        { load_below = '50%', reads_above = 5, ttl = '2s' },
        { load_below = '50%', ttl = '3s' },
        { ttl = '4s' },
    ]";
    hits_end_at(4.0, "a: 0", rules);
}

#[test]
fn the_layer_supplies_what_no_rule_does() {
    let under = |rule| format!("cache = {{ jitter = '50%..50%', rules = [{rule}] }}");
    hits_end_at(16.0, "a: 0", &under("{ reads_above = 9, ttl = '2s' }"));
    hits_end_at(4.0, "a: 0", &under("{ ttl = '2s' }"));
    hits_end_at(12.0, "a: 0", &under("{ jitter = '10%..10%' }"));
}

#[test]
fn a_rule_that_does_not_store_leaves_the_old_entry_alone() {
    reads("a: 0 2")
        .with("cache.rules = [{ store = false }]")
        .gives("succeeded = 2, hits = 0, peak_entries = 0");
    let stop = "event.e = { at = '1200ms', set = { cache.rules = [{ store = false }] } }";
    hits_end_at(11.0, "a: 0 0.5", stop);
}

#[test]
fn load_is_read_after_the_connection_has_gone_to_the_next_waiter() {
    let rule = "cache.rules = [{ load_below = '50%', ttl = '3s' }]";
    let [one, two, three] = [1, 2, 3].map(|pool| format!("{rule}, db.pool = {pool}"));
    hits_end_at(4.0, "a: 0", &one);
    hits_end_at(11.0, "a: 0; b: 0.5", &one);
    // One connection of two is not below half; one of three is.
    hits_end_at(11.0, "a: 0; b: 0.5", &two);
    hits_end_at(4.0, "a: 0; b: 0.5", &three);
}

#[test]
fn load_is_the_busy_share_of_every_instances_pool() {
    let fleet = "cache.rules = [{ load_below = '50%', ttl = '3s' }], app.instances = 1000,
                 db = { pool = 1, pool_per = 'instance' }";
    hits_end_at(4.0, "a: 0; b: 0.5", fleet);
}

#[test]
fn the_read_count_takes_in_the_warm_up_and_this_request_but_no_retry() {
    let above = |count| format!("cache.rules = [{{ reads_above = {count}, ttl = '3s' }}]");
    hits_end_at(24.0, "a: 0 5 20", &(above(2) + ", warmup = '15s'"));
    hits_end_at(31.0, "a: 0 5 20; b: 1 2", &above(3));
    let retried = ", app.retries = 1, db.errors = '100%',
                   event.e = { at = '1500ms', set = { db.errors = 0 } }";
    hits_end_at(12.0, "a: 0", &(above(1) + retried));
}

#[test]
fn the_read_count_takes_in_hits_that_were_fast_forwarded() {
    // Reloads come at 10 s, 20 s, ... after some 1,000, 2,000, ... reads; the third stays for good.
    model("traffic = { keys = 1, rate = 100 }, db.latency = 0, cache.start = 'batch'")
        .with("cache.rules = [{ reads_above = 2500, ttl = 'never' }]")
        .fast_forwards()
        .gives("db_queries = 3");
}

#[test]
fn a_keys_rate_is_its_share_of_the_traffic() {
    // Zipf's weights 12, 6, 4 and 3 make rates of just that.
    let skewed = batch("traffic = { keys = 4, rate = 25, popularity = { zipf = 1.0 } }");
    for (rate, keys) in [(12.5, 0), (11.5, 1), (5.5, 2), (2.5, 4)] {
        let rules = format!("cache.rules = [{{ rate_above = {rate} }}, {{ store = false }}]");
        skewed.with(&rules).holds(&[(0.5, keys)]);
    }
    batch("traffic = { keys = 4, rate = 8 }, cache.rules = [{ rate_above = 2, store = false }]")
        .holds(&[(0.5, 4)]);
}

#[test]
fn a_keys_rate_is_the_rate_at_the_fill() {
    model("traffic = { keys = 1, rate = [['0s', 100], ['1m', 700]] }, db.latency = 0")
        .with("cache = { start = 'batch', rules = [{ rate_above = 350, ttl = 'never' }] }")
        .gives("db_queries = 3");
}

#[test]
fn rules_govern_the_batch_and_writes_but_not_a_write_with_its_own_ttl() {
    let ruled = batch("cache.rules = [{ ttl = '2s', jitter = '50%..50%' }]");
    ruled.holds(&[(2.9, 1000), (3.1, 0)]);
    let written = ruled.with("event.e = { at = '20s', write = '100%' }");
    written.holds(&[(22.9, 1000), (23.1, 0)]);
    let exact = written.with("event.e.ttl = '7s'");
    exact.holds(&[(26.9, 1000), (27.1, 0)]);
    exact.with("event.e.ttl = 'never'").holds(&[(9e5, 1000)]);
}

#[test]
fn jitter_per_shard_expires_each_shard_at_once() {
    let sharded = batch("cache = { shards = 4, jitter = '1d' }, duration = '2d'");
    assert!(sharded.figure("peak_expiries_per_s") < 5.0);
    sharded
        .with("cache.jitter_per = 'shard'")
        .gives("peak_expiries_per_s = 250");
}

#[test]
fn a_shard_keeps_its_offset_for_the_whole_run() {
    // The oldest value of sixty or more lifetimes is no older than that of the first.
    let ages = |duration| {
        model("traffic = { clients = 1, keys = 1, think = '100ms' }, db.latency = 0")
            .with("cache = { jitter = '100%', jitter_per = 'shard' }")
            .with(&format!("duration = '{duration}'"))
            .figure("age_max_s")
    };
    assert_eq!(ages("21s"), ages("20m"));
}

#[test]
fn a_sliding_hit_restarts_the_ttl_that_the_entry_drew() {
    let sliding = "cache = { sliding = true, jitter = '20%..20%' }";
    hits_end_at(32.0, "a: 0 9 20", sliding);
    let cut = format!("{sliding}, event.e = {{ at = '5s', set = {{ cache.ttl = '1s' }} }}");
    hits_end_at(21.0, "a: 0 9", &cut);
    reads("a: 0 9 20").with(sliding).gives("age_max_s = 20");
}

#[test]
fn a_slide_may_bring_the_expiry_nearer() {
    // The jump has put it at 70 s.
    reads("a: 5")
        .with("cache = { start = 'batch', sliding = true }")
        .with("event.e = { at = '2s', clock_jump = '-1m' }")
        .holds(&[(14.9, 1), (15.0, 0)]);
}

#[test]
fn a_read_at_the_moment_of_expiry_is_too_late_to_slide() {
    let stale = "cache = { start = 'batch', sliding = true, stale_while_revalidate = '5s' }";
    hits_end_at(15.0, "a: 10", &format!("{stale}, db.errors = '100%'"));
}

#[test]
fn a_stale_hit_does_not_slide() {
    let failing = "cache = { start = 'batch', sliding = true, stale_while_revalidate = '5s' },
                   db.errors = '100%'";
    hits_end_at(15.0, "a: 12", failing);
}
