//! What reclaiming expired keys costs the shared cache.

use super::harness::{Model, figure, idle, model, reads};

/// A batch that expires at 10 s, where a sample of 20 keys takes 2 ms to reclaim.
fn wave(keys: u32) -> Model {
    idle("cache = { start = 'batch', expire_cost = '100us' }, duration = '12s'")
        .with(&format!("traffic.keys = {keys}"))
}

/// Reads of a permanent key beside such a wave.
fn beside_a_wave(log: &str) -> Model {
    reads(log)
        .with("cache = { start = 'batch', expire_cost = '100us' }, duration = '12s'")
        .with("traffic.trace = 'none', group.second.traffic = { keys = 5000, rate = 0 }")
        .with("group.first.traffic.trace = { file = 'log.csv', format = 'csv' }")
        .with("group.first.cache.ttl = 'never'")
}

#[test]
fn an_idle_server_reclaims_for_a_quarter_of_each_tenth_of_a_second() {
    wave(1000).gives("peak_cache_cpu = 0.1");
    // The thirteenth sample is the first to end past 25 ms.
    wave(5000).gives("peak_cache_cpu = 0.26");
    // One that ends on the dot is followed by another.
    wave(5000)
        .with("cache.expire_cost = '125us'")
        .gives("peak_cache_cpu = 0.275");
    wave(5000)
        .with("warmup = '11500ms'")
        .gives("peak_cache_cpu = 0.11");
    wave(1000)
        .with("cache.expire_cost = 0")
        .gives("peak_cache_cpu = 0");
}

#[test]
fn each_shard_reclaims_its_own_keys() {
    wave(1000)
        .with("cache.shards = 4")
        .gives("peak_cache_cpu = 0.025");
}

#[test]
fn a_lookup_waits_for_the_cycle_under_way() {
    beside_a_wave("a: 10").gives("latency_max_ms = 26, hits = 1");
    beside_a_wave("a: 10.11").gives("latency_max_ms = 16");
    beside_a_wave("a: 9.99 10.05").gives("latency_max_ms = 0");
    beside_a_wave("a: 10.11")
        .with("cache.latency = '1ms'")
        .gives("latency_max_ms = 17");
}

#[test]
fn a_fast_cycle_follows_a_command_at_most_every_two_milliseconds() {
    // One sample is past the fast cycle's millisecond.
    beside_a_wave("a: 10.05 10.0505").gives("latency_max_ms = 1.5");
    beside_a_wave("a: 10.05 10.051 10.0525").gives("peak_cache_cpu = 0.264");
    beside_a_wave("a: 9.95 9.9505").gives("latency_max_ms = 0");
}

#[test]
fn a_read_reclaims_its_expired_key_and_a_write_replaces_it_for_nothing() {
    // The key expires at 11.02 s, between two cycles.
    let costly = "cache.expire_cost = '5ms', duration = '15s'";
    reads("a: 0.02 11.05")
        .with(costly)
        .gives("latency_max_ms = 1005, peak_cache_cpu = 0.005");
    reads("a: 0.02")
        .with(costly)
        .with("event.e = { at = '11050ms', write = '100%' }")
        .gives("peak_cache_cpu = 0");
}

#[test]
fn a_few_expired_keys_among_many_are_left_to_chance() {
    // Ten cycles a second each sample 20 keys, of which 1% have expired. Keys with no TTL, or
    // that have been dropped, are not sampled.
    let few = model("cache = { start = 'batch', expire_cost = '1ms' }, duration = '11s'")
        .with("group.first.traffic = { keys = 20, rate = 0 }")
        .with("group.second = { traffic = { keys = 1980, rate = 0 }, cache.ttl = '1m' }");
    few.averages("peak_cache_cpu", 0.001_9, 0.000_9);
    for unsampled in [
        "group.second.cache.ttl = 'never'",
        "event.e = { at = '1s', group = 'second', write = '100%', ttl = 'never' }",
        "event.e = { at = '1s', group = 'second', flush = '100%' }",
        "group.second.cache.ttl = 'never', event.e = { at = '1s', group = 'second', flush = '50%' }",
    ] {
        few.with(unsampled).gives("peak_cache_cpu = 0.02");
    }
}

#[test]
fn a_million_keys_stall_lookups_as_long_as_on_a_real_redis_and_leave_it_time_to_spare() {
    // Redis 7.0 stalled for 28 to 29 ms and reached 61 to 62%. A quarter for the slow cycle and
    // half of the rest for the fast one make 62.5%, if a command is always at hand.
    let run = model("traffic = { keys = 1e6, rate = [['2s', 0], ['2s', 20_000]] }, db.latency = 0")
        .with("cache = { ttl = '2s', start = 'batch', expire_cost = '0.87us' }, duration = '3s'")
        .run();
    let [stall, cpu] = ["latency_max_ms", "peak_cache_cpu"].map(|name| figure(&run, name).unwrap());
    println!("stall {stall} ms, CPU {cpu}");
    assert!((24.5..=30.0).contains(&stall), "{stall}");
    assert!((0.55..=0.7).contains(&cpu), "{cpu}");
}
