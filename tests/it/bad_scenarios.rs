//! A scenario that cannot be used is refused with its place, its setting and the likely fix.

use stampede_sim::{Override, Scenario, ScenarioError, ScenarioFile};

use crate::support::{SMALL, Sandbox};

const GROUPED: &str = r#"
duration = "25s"
cache.ttl = "10s"
db = { pool = 10, latency = "50ms" }
group.a = { traffic = { keys = 1, rate = 1 }, cache.jitter = "1%" }
group.b = { traffic = { keys = 1, rate = 1 }, cache.rules = [{ jitter = "2%" }] }
"#;

/// Resolves `text` with the `--set` arguments that `sets` separates by semicolons.
fn resolve(text: &str, sets: &str) -> Result<Scenario, ScenarioError> {
    let sets: Result<Vec<Override>, _> = sets.split(';').map(str::parse).collect();
    ScenarioFile::parse("s.toml", text)?.resolve("base", &sets?)
}

#[track_caller]
fn assert_refused(text: &str, cases: &[(&str, &str)]) {
    for (sets, cause) in cases {
        let error = resolve(text, sets).err().map(|error| error.to_string());
        let error = error.unwrap_or_else(|| panic!("{sets} was accepted"));
        assert!(error.contains(cause), "{sets}: no {cause:?} in:\n{error}");
    }
}

#[test]
fn a_mistake_in_a_file_is_shown_with_its_line_and_fix() {
    for (right, wrong, line, advice) in [
        ("keys = 200", "kees = 200", 6, "did you mean `keys`"),
        (
            "keys = 200",
            "keys = 0",
            6,
            "`traffic.keys` must be at least 1",
        ),
        ("keys = 200", "keys = 2.5", 6, "a whole number"),
        (
            "rate = 400",
            "rate = nan",
            7,
            "`traffic.rate` cannot be nan",
        ),
        ("rate = 400", "rate = -1", 7, "must be at least 0"),
        ("rate = 400", "ttl = '1s'", 7, "`cache.ttl`"),
        ("ttl = \"10s\"", "ttl = 300", 10, "\"300s\""),
        ("ttl = \"10s\"", "ttl = 5m", 10, "write it in quotes"),
        ("ttl = \"10s\"", "ttl = '1M'", 10, "m is a minute"),
        ("ttl = \"10s\"", "jitter = 0.2", 10, "\"20%\""),
        ("ttl = \"10s\"", "", 9, "`cache.ttl` is required"),
        ("pool = 10", "pool =\u{a0}10", 13, "no-break"),
        ("400", r#"{ file = "C:\data\q.csv" }"#, 7, "single quotes"),
        ("pool = 10", "seed = 3", 13, "above the first [heading]"),
        ("[db]", "jitter = '±11s'\n[db]", 12, "min_ttl"),
        (
            "[db]",
            "[variant.x]\ncache.sliding = 1\n[db]",
            13,
            "true or false",
        ),
    ] {
        let dir = Sandbox::with(&SMALL.replace(right, wrong));
        let refusal = dir.stampede("validate s.toml").exits(2);
        refusal
            .complains(&format!("s.toml:{line}:"))
            .complains(advice);
    }
}

#[test]
fn a_legacy_encoding_is_refused_with_its_line() {
    let dir = Sandbox::new();
    dir.write("s.toml", b"[cache]\njitter = '\xb130%'");
    let refusal = dir.stampede("validate s.toml").exits(2);
    refusal.complains("s.toml:2: this line is not UTF-8");
}

#[test]
fn an_unknown_variant_gets_a_suggestion() {
    let dir = Sandbox::with(&format!("{SMALL}[variant.random]"));
    let refusal = dir.stampede("validate s.toml --variant randon").exits(2);
    refusal.complains("did you mean `random`");
}

#[test]
#[rustfmt::skip]
fn settings_that_do_not_go_together_are_refused() {
    assert_refused(SMALL, &[
        ("warmup=25s", "leaves nothing to measure"),
        ("traffic.clients=5", "does not go with `clients`"),
        ("traffic.think=1s", "does not go with `rate`"),
        ("traffic={rate=none,clients=5,think=0}", "above zero"),
        ("traffic={rate=none,keys=none,popularity.zipf=1,trace.file=t}", "does not go with `trace`"),
        ("traffic.rate=[]", "has no points"),
        ("traffic.rate=[[5s,1],[4s,1]]", "earlier than the point before"),
        ("db.latency={p50=9ms,p99=1ms}", "below `p50`"),
        ("db.latency={p50=9ms}", "`db.latency.p99` is required"),
        ("cache.jitter=-10%", "\"-10%..0%\""),
        ("cache.rules=[{ttl=1s,jitter=±2s}]", "`cache.rules.0.jitter` can make a TTL of 1s negative"),
        ("cache.rules=[{store=false,ttl=1s}]", "does not go with `store = false`"),
        ("cache.rules.0.ttl=1s", "no array to reach into"),
        ("cache.xfetch=off", "\"none\""),
        ("local={ttl=1s,shards=2}", "`cache.shards`"),
        ("traffic.stale_budget=1s;cache.respect_budget=2s", "more than the budget"),
        ("check.hit_ratio=>= 99", "\">= 99%\""),
        ("check.hits=[]", "a bound such as"),
        ("event.typo=none", "there is no event `typo`"),
        ("event.e.at=1s", "has no action"),
        ("event.e={at=1s,flush=1%,write=1%}", "one action"),
        ("event.e={at=1s,flush=1%,ttl=1s}", "`event.e.ttl` does not go with `flush`"),
        ("event.e={at=1s,clock_jump=1s,over=1s}", "does not go with `clock_jump`"),
        ("event.e={at=1s,flush=1%,times=2}", "needs `every`"),
        ("event.e={at=1s,flush=1%,group=x}", "there is no group `x`"),
        ("event.e={at=1s,flush=1%,layer=edge}", "acts on [edge]"),
        ("event.e={at=1s,restart=1%,layer=local}", "acts on [local]"),
        ("event.e={at=1s,outage=2}", "takes down 2 shards, and the cache has 1"),
        ("event.e={at=1s,outage=1,over=1s}", "does not go with `outage`"),
        ("event.e={at=1s,outage=1};cache=none", "acts on [cache]"),
        ("event.e={at=1s,set.app.timeout=1s}", "cannot change during a run"),
        ("event.e={at=1s,set.db.pool=none}", "cannot be cleared"),
        ("traffic.fan_out=2;edge.ttl=1s", "an edge caches whole pages"),
        ("traffic.fan_out.mode=batch", "`traffic.fan_out.keys` is required"),
        ("traffic.fan_out=1e5;traffic.rate=1e4", "reads of keys per second"),
        ("cache.throughput=0", "must be above zero"),
        ("app.breaker.failures=5", "`app.breaker.open` is required"),
        ("local={ttl=1s,timeout=1s}", "`cache.timeout`"),
        ("event.e={at=1s,set.local.ttl=1s}", "acts on [local]"),
        ("event.e={at=1s,set.cache=none}", "cannot be cleared"),
        ("event.e={at=1s,set.db.queue=1}", "cannot change during a run"),
        ("cache.jitter=±5s;event.e={at=9s,set.cache.ttl=1s}", "at 9s, under the event `e`"),
    ]);
    assert_refused(GROUPED, &[
        ("traffic.rate=5", "cannot be given for all groups"),
        ("group.c.traffic.keys=1", "`group.c.traffic.rate` is required"),
        ("group.a.cache.capacity=5", "shared by all groups"),
        ("group.a.check.peak_queue=<= 0", "not measured per group"),
        ("group.a.db.queue=1", "give the group a `db.pool` of its own"),
        ("local.ttl=1s;event.e={at=1s,group=a,restart=1%,down=1s}", "does not go with `group`"),
        ("event.e={at=1s,group=a,set.app.workers=1}", "shared by all groups"),
        ("event.e={at=1s,group=a,set.db.pool=1}", "shared by all groups"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_override_that_can_have_no_effect_names_what_shadows_it() {
    assert_refused(SMALL, &[
        ("cache.ttl=1s;cache.ttl=2s", "the later --set cache.ttl=2s shadows it"),
        ("cache.jitter=1%;cache=none", "the later --set cache=none shadows it"),
        ("cache.rules=[{load_below=9%,store=false},{ttl=1s}];cache.ttl=5s", "every rule"),
        ("cache.rules=[{load_below=9%},{load_below=5%}];cache.rules.1.ttl=5s", "an earlier rule"),
        ("event.e={at=0,set.db.pool=1};db.pool=5", "the event `e`"),
    ]);
    assert_refused(GROUPED, &[
        ("cache.jitter=5%", "shadowed in every group; group `a` has its own `group.a.cache.jitter` (s.toml:5)"),
        ("group.b.cache.jitter=5%", "every rule of `group.b.cache.rules` (s.toml:6)"),
    ]);
    for sets in [
        "cache.ttl=5s",
        "cache.jitter=5%;group.b.cache.rules.0.load_below=50%",
        "cache.jitter=5%;event.e={at=1s,group=b,set.cache.rules=none}",
    ] {
        resolve(GROUPED, sets).unwrap();
    }
}

#[test]
#[rustfmt::skip]
fn each_limit_is_refused_by_name() {
    assert_refused(SMALL, &[
        ("duration=367d", "`duration` is above the limit of 366d"),
        ("cache.ttl=40000d", "`cache.ttl` is above the limit"),
        ("traffic.rate=1.1e8", "`traffic.rate` is above the limit of 100,000,000"),
        ("traffic.keys=1e12", "`traffic.keys` is above the limit of 100,000,000"),
        ("traffic={rate=none,clients=1e6,think=1us}", "requests/s, above the limit of 100,000,000"),
        ("traffic.keys=1e6;local={ttl=1s,start=batch};app.instances=200", "entries over all layers and copies, above the limit of 100,000,000"),
        ("traffic.keys=1e6;local={ttl=1s,start=batch};app.instances=100", "[local] is expected to hold 100,000,000 of them"),
        ("traffic.keys=1e6;local={ttl=1s,start=steady};app.instances=1e5", "entries to draw at the start"),
        ("local={ttl=10s,refresh_timer=9.999999999s}", "reloads by timers"),
        ("interval=1us", "`interval` leads to 25,000,000 timeline rows, above the limit of 1,000,000"),
        ("cache={coalesce=fleet,lock.poll=1us}", "at least 100us"),
        ("traffic.changes_every=1ns", "source changes"),
        ("event.e={at=0,every=1ns,flush=1%}", "keys touched by events"),
        ("event.e={at=0,every=1us,set.db.pool=1}", "limit of 100,000 repeats"),
        ("event.e={at=0,every=1s,clock_jump=9000d}", "days of clock jumps"),
        ("db.latency=0;cache.refresh_timer=9.999999999s", "reloads by timers"),
    ]);
    let groups = (0..21).map(|name| format!("group.{name}.traffic = {{ keys = 1, rate = 1 }}\n"));
    let groups = format!("duration = '1s'\ndb = {{ pool = 1, latency = 0 }}\n{}", String::from_iter(groups));
    assert_refused(&groups, &[("interval=1us", "21,000,000 timeline rows times groups")]);
    let dir = Sandbox::with(&format!("{SMALL}#{}", "x".repeat(1 << 20)));
    dir.stampede("validate s.toml").exits(2).complains("1 MiB");
}

#[test]
fn the_edges_of_what_is_legal_are_accepted() {
    for sets in [
        "traffic.rate=0;cache.ttl=0;db.latency=0;db.queue=0",
        "duration=366d;traffic.keys=1e8;traffic.rate=1e8",
        "interval=25us",
        "cache.jitter=±100%",
        "cache.jitter=±200%;cache.min_ttl=0",
        "traffic.keys=1e6;local={ttl=1s,capacity=1000};app.instances=200",
        "seed=18446744073709551615;title=2026",
    ] {
        resolve(SMALL, sets).unwrap();
    }
}

#[test]
#[rustfmt::skip]
fn settings_that_do_nothing_or_flatter_get_a_warning() {
    for (sets, expected) in [
        ("cache.coalesce=instance", "with one instance"),
        ("cache.lock.ttl=1s", "`cache.lock` does nothing without `coalesce`"),
        ("cache.invalidation={}", "no value changes"),
        ("traffic.stale_budget=9s;cache={respect_budget=true,jitter=9%}", "erases the jitter"),
        ("cache.respect_budget=true", "without `traffic.stale_budget`"),
        ("cache.negative_ttl=1s", "without `traffic.missing`"),
        ("cache.refresh_timer=10s", "never fires"),
        ("cache.rules=[{},{ttl=1s}]", "never reached"),
        ("traffic.rate=0", "no request arrives"),
        ("cache={jitter=50%,min_ttl=15s}", "`cache.jitter` does nothing, since `min_ttl`"),
        ("cache.eviction=lfu", "without `capacity`"),
        ("app.backoff.base=1s", "without `app.retries`"),
        ("event.late={at=25s,flush=1%}", "`late` never happens"),
    ] {
        let warnings = resolve(SMALL, sets).unwrap().warnings();
        assert!(matches!(&warnings[..], [only] if only.contains(expected)), "{sets}: {warnings:?}");
    }
    assert_eq!(resolve(SMALL, "cache={jitter=50%,min_ttl=14s}").unwrap().warnings(), [""; 0]);
    let shadowed = "event.e={at=1s,set.cache.jitter=9%}";
    let text = GROUPED.replace("cache.rules = [{ jitter = \"2%\" }]", "cache.jitter = \"2%\"");
    let warnings = resolve(&text, shadowed).unwrap().warnings();
    assert!(warnings[0].contains("every group has its own"), "{warnings:?}");
    for sets in ["runs=1", "cache.respect_budget=true;group.a.traffic.stale_budget=1h"] {
        assert_eq!(resolve(GROUPED, sets).unwrap().warnings(), [""; 0]);
    }
}

#[test]
fn a_misspelt_group_is_not_taken_for_a_new_one() {
    assert_refused(
        GROUPED,
        &[("group.aa.cache.jitter=5%", "there is no group `aa`")],
    );
    resolve(
        GROUPED,
        "group.c.cache.jitter=5%;group.c.traffic={keys=1,rate=1}",
    )
    .unwrap();
}

#[test]
fn an_event_from_the_start_shadows_only_what_it_replaces() {
    let text = format!(
        "{SMALL}[event.e]\nat = 0\nset = {{ cache.ttl = '1s', cache.invalidation.loss = '1%', db.latency = {{ exponential = '1s' }} }}"
    );
    assert_refused(
        &text,
        &[
            ("cache.start=cold;cache.ttl=2s", "the event `e` sets it"),
            (
                "cache.start=cold;cache.invalidation.loss=2%",
                "the event `e` sets it",
            ),
            ("db.latency={min=1ms,max=2ms}", "the event `e` sets it"),
        ],
    );
    resolve(&text, "cache.ttl=2s;db.pool=3;runs=1").unwrap();
    resolve(&text, "cache.start=cold;cache.invalidation.delay=1s").unwrap();
}
