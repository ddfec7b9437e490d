//! One random cause is planted in a random healthy scenario, among harmless groups and events.

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::Sandbox;

const CASES: u64 = 200;

struct Planted {
    healthy: String,
    /// `--set` flags.
    cause: Vec<String>,
    kind: &'static str,
    blames_group: bool,
    blames_event: bool,
}

/// If every read of `victim` missed, it would need three to five times the pool. At rest all groups
/// together need under a tenth of a connection, and an instance has ten times the workers it needs.
fn plant(case: u64) -> Planted {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(case);
    let (pool, latency_ms) = (rng.random_range(12..25), rng.random_range(40..120));
    let rate = rng.random_range(3000..5000) * pool / latency_ms;
    let (keys, at) = (
        rate * rng.random_range(10..20) / 10,
        rng.random_range(20..30),
    );
    let mut healthy = format!(
        "duration = '55s'\nruns = 1\nseed = {case}\nallow_short = true
        cache = {{ ttl = '{}h', start = 'steady', shards = 2 }}
        db = {{ pool = {pool}, latency = '{latency_ms}ms' }}
        app = {{ instances = {}, timeout = '8s' }}
        group.victim.traffic = {{ keys = {keys}, rate = {rate}, popularity.zipf = {} }}\n",
        rng.random_range(2..9),
        rng.random_range(1..5),
        f64::from(rng.random_range(1..5)) / 10.0,
    );
    healthy += "group.bystander.traffic = { keys = 2000, rate = 100 }\n";
    for other in 0..rng.random_range(0..2) {
        let (keys, rate) = (rng.random_range(50..500), rng.random_range(5..60));
        healthy += &format!("group.other{other}.traffic = {{ keys = {keys}, rate = {rate} }}\n");
    }
    let harmless = [
        "flush = '0.1%', group = 'bystander'",
        "for = '9s', set.db.pool = 26",
        "change = '0.1%'",
    ];
    healthy += &format!(
        "event.harmless = {{ at = '{}s', {} }}\n",
        at - rng.random_range(0..12),
        harmless[rng.random_range(0..3)]
    );
    let victim = |setting: &str| format!("group.victim.{setting}");
    let event = |settings: &str| format!("event.planted={{ at = \"{at}s\", {settings} }}");
    let expiry = [
        victim("cache.start=batch"),
        victim(&format!("cache.ttl={at}s")),
    ];
    let one_key = [&expiry[..], &[victim("traffic.keys=1")]].concat();
    let (kind, blames_group, cause) = match case % 12 {
        0 => ("expiry_wave", true, expiry.to_vec()),
        1 => ("hot_key", true, one_key),
        2 => ("cold_start", true, vec![victim("cache.start=cold")]),
        3 => (
            "mass_miss",
            true,
            vec![event(&format!(
                "flush = \"90%\", planned = {}",
                rng.random_bool(0.5)
            ))],
        ),
        4 => ("missing_rows", true, vec![victim("traffic.missing=50%")]),
        5 => ("small_pool", true, vec![victim("cache.ttl=1s")]),
        6 => (
            "passing_overload",
            true,
            vec![event("for = \"4s\", set.cache.bypass = \"70%\"")],
        ),
        7 => {
            let hang = event("for = \"1s\", set.db.latency = \"1h\", group = \"victim\"");
            (
                "stuck_lock",
                true,
                [one_key, vec![victim("cache.coalesce=fleet"), hang]].concat(),
            )
        }
        8 => ("dead_shard", false, vec![event("for = \"5s\", outage = 1")]),
        9 => {
            let surge = event(&format!(
                "for = \"4s\", group = \"victim\", set.traffic.rate = {}",
                12 * rate
            ));
            let workers = ["app.instances=1".to_owned(), "app.work=10ms".to_owned()];
            (
                "workers_exhausted",
                false,
                [&workers[..], &[format!("app.workers={}", rate / 15), surge]].concat(),
            )
        }
        10 => {
            let errors = event("for = \"8s\", set.db.errors = \"100%\"");
            (
                "query_errors",
                true,
                vec![victim("cache.ttl=40s"), victim("traffic.keys=40"), errors],
            )
        }
        _ => (
            "hot_shard",
            false,
            vec![
                victim("traffic.keys=1"),
                format!("cache.throughput={}", rate * 9 / 10),
            ],
        ),
    };
    let blames_event = cause.iter().any(|it| it.starts_with("event."));
    Planted {
        healthy,
        cause,
        kind,
        blames_group,
        blames_event,
    }
}

/// The findings, and the failed requests, longest queues and worst p99 of the run.
fn run(dir: &Sandbox, settings: &[String]) -> (Vec<Value>, [f64; 4]) {
    let last_of_each = settings.iter().rev().unique_by(|it| it.split('=').next());
    let flags: String = Vec::from_iter(last_of_each)
        .iter()
        .rev()
        .map(|it| format!(" --set '{it}'"))
        .collect();
    let printed = dir
        .stampede(&format!("run s.toml --json{flags}"))
        .exits(0)
        .json();
    let findings = printed["results"][0]["variants"][0]["findings"]
        .as_array()
        .unwrap()
        .clone();
    let row = &dir.csv("output/s/runs.csv")[0];
    let columns = [
        "failed",
        "worst_latency_p99_ms",
        "peak_backlog",
        "peak_queue",
    ];
    (findings, columns.map(|it| row[it].parse().unwrap_or(0.0)))
}

fn miss(case: u64) -> Option<String> {
    let planted = plant(case);
    let dir = Sandbox::with(&planted.healthy);
    assert_eq!(run(&dir, &[]).0, [] as [Value; 0], "{}", planted.healthy);
    let (findings, before) = run(&dir, &planted.cause);
    let is_innocent = |it: &Value| {
        it["event"] == "harmless" || it["group"].as_str().is_some_and(|it| it != "victim")
    };
    let named = findings.iter().find(|it| {
        it["kind"] == planted.kind
            && (it["group"] == "victim" || !planted.blames_group)
            && (it["event"] == "planted") == planted.blames_event
    });
    let helps = named.is_some_and(|finding| {
        let cure = finding["set"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.as_str().unwrap().to_owned());
        // On a seed that the finding has not seen, the worst of what users met is at least halved.
        let settings = [
            planted.cause.clone(),
            cure.collect(),
            vec![format!("seed={}", case + CASES)],
        ];
        let after = run(&dir, &settings.concat()).1;
        after[0] <= before[0] && (0..4).any(|it| after[it] < before[it] / 2.0)
    });
    let Planted { healthy, cause, .. } = planted;
    (!helps || findings.iter().any(is_innocent))
        .then(|| format!("case {case}: {healthy}{cause:?}\n{}", Value::from(findings)))
}

#[test]
fn the_cause_is_named_and_its_settings_help() {
    let misses = Vec::from_iter((0..CASES).filter_map(miss));
    eprintln!("{} misses\n{}", misses.len(), misses.join("\n\n"));
    assert!(misses.len() as u64 <= CASES / 20);
}
