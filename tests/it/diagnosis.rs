//! Scenarios with a known cause and an innocent look-alike: the cause is named, the innocent is not,
//! and the settings cure it.

use serde_json::Value;

use crate::support::{Finished, Sandbox};

struct Case {
    dir: Sandbox,
    findings: Vec<Value>,
}

impl Case {
    fn of(scenario: &str) -> Self {
        let dir = Sandbox::with(&format!("runs = 2\n{scenario}"));
        let variant = dir.stampede("run s.toml --json").json()["results"][0]["variants"][0].take();
        let findings = variant["findings"].as_array().unwrap().clone();
        Self { dir, findings }
    }

    /// These, as "kind group event", are all the findings but those of duplicates and retries.
    #[track_caller]
    fn blames(self, expected: &[&str]) -> Self {
        let named = self.findings.iter().map(|it| {
            let parts = ["kind", "group", "event"].map(|key| it[key].as_str());
            Vec::from_iter(parts.into_iter().flatten()).join(" ")
        });
        let is_cause = |it: &String| !it.starts_with("duplicate") && !it.starts_with("retry");
        assert_eq!(
            Vec::from_iter(named.filter(is_cause)),
            expected,
            "{:#?}",
            self.findings
        );
        self
    }

    fn finding(&self, kind: &str) -> &Value {
        self.findings
            .iter()
            .find(|it| it["kind"] == kind)
            .expect(kind)
    }

    fn settings(&self, kind: &str) -> Vec<&str> {
        let settings = self.finding(kind)["set"].as_array().unwrap();
        settings.iter().map(|it| it.as_str().unwrap()).collect()
    }

    #[track_caller]
    fn proposes(self, kind: &str, setting: &str) -> Self {
        let settings = self.settings(kind);
        assert!(
            settings.iter().any(|it| it.starts_with(setting)),
            "{settings:?}"
        );
        self
    }

    /// With the settings of those findings, and on other seeds.
    #[track_caller]
    fn then_passes(self, kinds: &[&str], check: &str) -> Self {
        let settings = kinds.iter().flat_map(|it| self.settings(it));
        let flags: String = settings.map(|it| format!(" --set '{it}'")).collect();
        let command =
            format!("run s.toml --seed 99 --set allow_short=true --set 'check.{check}'{flags}");
        self.dir.stampede(&command).exits(0);
        self
    }

    fn advice(&self) -> Finished {
        self.dir.stampede("advise s.toml")
    }
}

const CALM: &str = "peak_queue=<= 0";

#[test]
fn a_flush_of_one_key_is_not_blamed_for_the_wave_after_it() {
    Case::of(
        "duration = '70s'
        traffic = { keys = 2000, rate = 1000 }
        local = { ttl = '40s', start = 'batch' }
        db = { pool = 20, latency = '50ms' }
        event.tidy = { at = '39.6s', flush = '0.05%', layer = 'local' }",
    )
    .blames(&["expiry_wave"])
    .proposes("expiry_wave", "local.jitter")
    .then_passes(&["expiry_wave"], CALM);
}

#[test]
fn a_busy_group_that_makes_no_query_is_left_out() {
    let case = Case::of(
        "duration = '70s'
        db = { pool = 20, latency = '50ms' }
        group.banner = { traffic = { keys = 1, rate = 20_000 }, cache.ttl = 'never' }
        group.prices = { traffic = { keys = 2000, rate = 1200 }, cache.ttl = '40s' }",
    )
    .blames(&["expiry_wave prices"])
    .then_passes(&["expiry_wave"], CALM);
    assert!(!format!("{:?}", case.findings).contains("banner"));
}

#[test]
fn a_scraper_of_missing_rows_is_named_and_not_the_hot_key_beside_it() {
    let case = Case::of(
        "duration = '40s'
        cache = { ttl = '4s', start = 'steady' }
        db = { pool = 14, latency = '30ms' }
        group.home.traffic = { keys = 1, rate = 100 }
        group.scraper.traffic = { keys = 100_000, rate = 400, missing = '100%' }",
    )
    .blames(&["missing_rows scraper"])
    .proposes("missing_rows", "group.scraper.cache.negative_ttl")
    .then_passes(&["missing_rows"], CALM);
    case.advice().prints("Advice: negative_ttl.");
}

#[test]
fn a_deploy_during_a_harmless_rise_is_a_cold_start_in_any_number_of_runs() {
    for runs in [1, 3, 5] {
        let dir = Sandbox::with(&format!(
            "runs = {runs}
            duration = '80s'
            traffic = {{ keys = 8000, rate = [['0s', 150], ['10s', 150], ['30s', 600]] }}
            local = {{ ttl = '3h', start = 'steady' }}
            db = {{ pool = 18, latency = '50ms' }}
            event.release = {{ at = '22s', restart = '100%' }}"
        ));
        let printed = dir
            .stampede("run s.toml")
            .prints("the event `release` emptied the local layer");
        assert!(
            !printed
                .prints("A shared cache behind")
                .stdout
                .contains("Traffic rose")
        );
    }
}

#[test]
fn two_spells_get_a_finding_each_and_the_settings_of_both_end_all_waiting() {
    let case = Case::of(
        "duration = '150s'
        traffic = { keys = 3000, rate = 1000 }
        cache = { ttl = '80s', coalesce = 'fleet' }
        db = { pool = 20, latency = '40ms' }
        event.reindex = { at = '115s', flush = '80%', planned = true }",
    )
    .blames(&["expiry_wave", "mass_miss reindex"])
    .proposes("mass_miss", "event.reindex.over")
    .then_passes(&["expiry_wave", "mass_miss"], "peak_queue=<= 5");
    for (kind, at) in [("expiry_wave", 80.0), ("mass_miss", 115.0)] {
        let from = case.finding(kind)["spells"][0]["from_s"].as_f64().unwrap();
        assert!((at..at + 1.0).contains(&from), "{kind} from {from}");
    }
    case.advice().prints("Advice: jitter+over.");
}

#[test]
fn a_crash_is_never_spread_or_moved() {
    let case = Case::of(
        "duration = '100s'
        traffic = { keys = 4000, rate = 300 }
        cache = { ttl = '4h', start = 'steady', coalesce = 'fleet' }
        db = { pool = 10, latency = '100ms' }
        event.oom = { at = '10s', flush = '100%' }",
    )
    .blames(&["mass_miss oom"])
    .then_passes(&["mass_miss"], CALM);
    assert!(!case.advice().stdout.contains("event.oom"));
}

#[test]
fn a_slow_disk_is_named_and_coalescing_gets_everyone_through_it() {
    let case = Case::of(
        "duration = '60s'
        traffic = { keys = 30, rate = 500 }
        cache = { ttl = '1s', start = 'steady' }
        db = { pool = 18, latency = '20ms' }
        app.timeout = '4s'
        event.compaction = { at = '10s', for = '15s', set = { db.latency = '1.8s' } }",
    )
    .blames(&["passing_overload compaction"])
    .proposes("passing_overload", "cache.coalesce")
    .then_passes(&["passing_overload"], "failed=<= 0");
    case.advice().prints("Advice: coalesce");
}

const HUNG_LOAD: &str = "duration = '200s'
    traffic = { keys = 2, rate = 60 }
    cache = { ttl = '50s', coalesce = 'fleet' }
    db = { pool = 10, latency = '100ms' }
    app.timeout = '3s'
    event.deadlock = { at = '49.5s', for = '1.5s', set = { db.latency = '2h' } }";

#[test]
fn a_hung_load_is_a_stuck_lock_that_a_short_lease_frees() {
    for lease in ["", "lock.ttl = '100s', "] {
        let case = Case::of(&HUNG_LOAD.replace("coalesce", &format!("{lease}coalesce")))
            .blames(&["stuck_lock deadlock"])
            .proposes("stuck_lock", "cache.lock.ttl=1s")
            .then_passes(&["stuck_lock"], "failed=<= 2");
        case.advice().prints("Advice: lease.");
    }
}

#[test]
fn jitter_gets_no_credit_for_missing_the_second_of_a_fault() {
    let advice = Case::of(HUNG_LOAD).advice();
    advice.prints("jitter only moves the expiries out of the fault's way");
}

#[test]
fn a_shard_that_hangs_needs_a_time_out_even_if_its_return_fills_the_pool() {
    let dir = Sandbox::with(include_str!("../../scenarios/web-app.toml"));
    let printed = dir.stampede("run s.toml --variant shard-hangs --runs 1");
    printed
        .prints("a shard that hangs")
        .prints("cache.timeout = ");
}

#[test]
fn groups_with_pools_of_their_own_each_get_their_own_settings() {
    let case = Case::of(
        "duration = '50s'
        cache = { ttl = '10s', start = 'steady', coalesce = 'fleet' }
        db = { pool = 10, latency = '20ms' }
        group.cart = { traffic = { keys = 1000, rate = 300 }, db.pool = 10 }
        group.feed = { traffic = { keys = 1000, rate = 300 }, db.pool = 10 }
        event.lock = { at = '10s', for = '5s', group = 'cart', set.db.latency = '600ms' }
        event.scan = { at = '30s', for = '5s', group = 'feed', set.db.latency = '300ms' }",
    )
    .blames(&["passing_overload cart lock", "passing_overload feed scan"]);
    for finding in &case.findings {
        let own = format!("group.{}.db.pool=", finding["group"].as_str().unwrap());
        assert!(
            finding["set"][0].as_str().unwrap().starts_with(&own),
            "{finding}"
        );
    }
    case.advice()
        .prints("Advice: pool. With it, no request fails and no load waits.");
}

#[test]
fn chance_queues_at_a_pool_that_is_half_idle_are_no_steady_overload() {
    let dir = Sandbox::with(
        "duration = '60s'
        db = { pool = 10, latency = '20ms' }
        group.cart = { traffic = { keys = 1_000_000, rate = 220 }, db.pool = 10 }
        group.feed = { traffic = { keys = 1_000_000, rate = 220 }, db.pool = 10 }",
    );
    let printed = dir
        .stampede("run s.toml")
        .prints("Chance peaks of the steady load do not fit");
    assert!(!printed.stdout.contains("The steady load does not fit"));
}

#[test]
fn slow_queries_are_trouble_even_where_nothing_queues() {
    let case = Case::of(
        "duration = '100s'
        traffic = { keys = 2000, rate = 80 }
        cache = { ttl = '20s', start = 'steady' }
        db = { pool = 900, latency = '20ms' }
        event.vacuum = { at = '30s', for = '20s', set.db.latency = '6s' }",
    )
    .blames(&["slow_queries vacuum"]);
    assert!(
        case.dir
            .read("output/s/report.html")
            .contains("Requests were slow")
    );
    assert!(!case.advice().stdout.contains("Nothing is needed"));
    let always = "duration = '100s'
        traffic = { keys = 2000, rate = 80 }
        cache = { ttl = '20s', start = 'steady' }
        db = { pool = 900, latency = '3s' }";
    Case::of(always).blames(&[]);
}

const FLEET: &str = "duration = '60s'
    traffic = { keys = 1000, rate = 300, fan_out = 10 }
    cache = { ttl = '20m', start = 'steady', latency = '300us' }
    app = { instances = 3, workers = 4, work = '10ms', timeout = '2s' }
    db = { pool = 20, latency = '5ms' }\n";

#[test]
fn chance_waits_for_a_worker_are_no_trouble() {
    let case = Case::of(FLEET).blames(&[]);
    assert!(case.dir.csv("output/s/runs.csv")[0].number("peak_backlog") > 0.0);
    assert!(!case.dir.stampede("run s.toml").stdout.contains("ran out"));
}

#[test]
fn of_two_events_the_one_that_holds_the_workers_is_blamed() {
    Case::of(&format!(
        "{FLEET}event.network = {{ at = '20s', for = '10s', set.cache.latency = '8ms' }}
        event.stats = {{ at = '20s', for = '10s', set.db.latency = '6ms' }}"
    ))
    .blames(&["workers_exhausted network"])
    .then_passes(&["workers_exhausted"], "failed=<= 0");
}

#[test]
fn a_hot_key_is_found_inside_the_wave_of_another_group() {
    let case = Case::of(
        "duration = '70s'
        cache.ttl = '40s'
        db = { pool = 30, latency = '30ms' }
        group.front = { traffic = { keys = 1, rate = 1000 }, db.latency = '400ms' }
        group.stock.traffic = { keys = 3000, rate = 1400 }",
    );
    assert_eq!(case.finding("hot_key")["group"], "front");
    assert_eq!(case.finding("expiry_wave")["group"], "stock");
    case.advice().prints("Advice: jitter+coalesce.");
}

#[test]
fn a_wave_at_the_edge_is_named_where_it_uncovers_an_earlier_crash() {
    let case = Case::of(
        "duration = '100s'
        traffic = { keys = 1500, rate = 1000 }
        edge = { ttl = '50s', start = 'batch' }
        cache = { ttl = '1h', start = 'steady' }
        db = { pool = 15, latency = '30ms' }
        event.oom = { at = '35s', flush = '100%' }",
    )
    .blames(&["expiry_wave", "mass_miss oom"])
    .proposes("expiry_wave", "edge.jitter");
    assert!(!format!("{:?}", case.findings).contains("does not help"));
}

#[test]
fn a_hot_shard_is_traced_to_the_group_whose_traffic_rose() {
    let case = Case::of(
        "duration = '40s'
        cache = { ttl = '1h', start = 'steady', shards = 3, throughput = 800 }
        db = { pool = 20, latency = '5ms' }
        group.shelf.traffic = { keys = 3000, rate = 900 }
        group.star.traffic = { keys = 1, rate = 5 }
        event.post = { at = '10s', for = '8s', group = 'star', set.traffic.rate = 800 }",
    )
    .blames(&["hot_shard star post"]);
    assert!(
        case.settings("hot_shard")
            .iter()
            .all(|it| it.starts_with("group.star.local"))
    );
}

#[test]
fn busy_keys_without_their_cache_need_a_small_local_layer() {
    let case = Case::of(
        "duration = '40s'
        traffic = { keys = 100, rate = 900, popularity.zipf = 1 }
        cache = { ttl = '20m', start = 'steady' }
        db = { pool = 32, cores = 4, latency = '10ms' }
        app = { instances = 3, timeout = '1s' }
        event.failover = { at = '5s', for = '10s', set = { cache.bypass = '100%' } }",
    )
    .blames(&["passing_overload failover"])
    .proposes("passing_overload", "local.ttl")
    .then_passes(&["passing_overload"], "failed=<= 0");
    case.advice().prints("Advice: local.");
}

#[test]
fn a_collapse_on_few_cores_is_shed_and_its_trigger_named() {
    let case = Case::of(
        "duration = '70s'
        traffic = { keys = 30_000, rate = 200 }
        cache = { ttl = '8s', start = 'steady' }
        db = { pool = 400, cores = 4, latency = '17ms' }
        app = { timeout = '500ms', retries = 2 }
        event.backup = { at = '12s', for = '5s', set = { db.latency = '200ms' } }",
    );
    assert_eq!(case.finding("passing_overload")["event"], "backup");
    assert!(case.findings.iter().all(|it| it["kind"] != "expiry_wave"));
    let case = case
        .proposes("collapse", "db.pool=8")
        .then_passes(&["collapse"], "error_ratio=<= 12%");
    assert!(!case.advice().stdout.contains("Advice: pool"));
}

#[test]
fn a_pool_that_never_fills_is_no_comfort_on_few_cores() {
    let case = Case::of(
        "duration = '120s'
        traffic = { keys = 3000, rate = 500 }
        cache = { ttl = '1m', coalesce = 'fleet' }
        db = { pool = 9000, cores = 4, latency = '30ms' }",
    )
    .blames(&["expiry_wave"]);
    case.dir
        .stampede("run s.toml")
        .prints("queries shared 4 cores");
    let page = case.dir.read("output/s/report.html");
    assert!(!page.contains("The pool held") && page.contains("p99 latency was"));
}

#[test]
fn a_larger_pool_that_passes_the_check_but_slows_users_is_never_advised() {
    let case = Case::of(
        "duration = '60s'
        traffic = { keys = 3000, rate = 700 }
        cache = { ttl = '2h', start = 'cold' }
        db = { pool = 200, cores = 6, latency = '20ms' }
        check.peak_queue = '<= 0'",
    );
    let advice = case.advice().prints("pool makes it worse");
    assert!(!advice.stdout.contains("Advice: pool"));
}

#[test]
fn a_herd_of_early_refreshes_is_quoted_as_it_was_seen() {
    let case = Case::of(
        "duration = '90s'
        traffic = { keys = 20, rate = 50_000 }
        cache = { ttl = '1m', xfetch = 1 }
        db = { pool = 10, latency = '200ms' }",
    );
    let (finding, runs) = (&case.findings[0], case.dir.csv("output/s/runs.csv"));
    assert_eq!(finding["set"][0], "cache.coalesce=fleet");
    let queries = runs[finding["run"].as_u64().unwrap() as usize - 1].number("db_queries");
    let words = finding["evidence"].as_str().unwrap().replace(',', "");
    let words = Vec::from_iter(words.split(' '));
    let loads = words.windows(2).filter(|it| it[1].starts_with("loads"));
    let loads = Vec::from_iter(loads.filter_map(|it| it[0].parse::<f64>().ok()));
    assert!(
        !loads.is_empty() && loads.iter().all(|&it| it <= queries),
        "{finding}"
    );
}

#[test]
fn a_wave_in_a_snapshot_is_found_however_long_the_run() {
    let dir = Sandbox::with(
        "runs = 1
        traffic = { keys = 6000, rate = 1500 }
        cache = { ttl = '1h', start = { snapshot = 'keys.csv' } }
        db = { pool = 10, latency = '20ms' }",
    );
    let ttls = (0..6000).map(|key| {
        format!(
            "k{key},{}000\n",
            if key % 2 == 0 { 100 } else { key % 3500 + 1 }
        )
    });
    dir.write(
        "keys.csv",
        format!("key,ttl_ms\n{}", String::from_iter(ttls)),
    );
    for duration in ["2m", "20m"] {
        let printed = dir.stampede(&format!("run s.toml --set duration={duration}"));
        printed.prints("many keys expiring together. 3,0");
    }
}
