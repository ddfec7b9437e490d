"""The articles' claims about when keys expire, and what that does to the database."""

from .lab import Lab
from .table import Claims, Row, Verdict
from .theory import keys_read, near, outdated_share

CLAIMS = Claims()
TRAPS = Claims()


@CLAIMS.row
def what_to_do_first(lab: Lab) -> Row:
    nothing, jitter, logical, dynamic, _ = lab.run("expiry/what-to-do-first")
    assert jitter.peak_db_qps < nothing.peak_db_qps / 3 and jitter.peak_queue == 0
    assert near(logical.peak_db_qps, jitter.peak_db_qps, 0.1)
    assert logical.latency_p99_ms < 1 and near(jitter.latency_p99_ms, 50, 0.01)
    assert dynamic.peak_db_qps > 1.2 * logical.peak_db_qps
    return Row(
        "Add jitter first, then logical expiry, then a dynamic TTL",
        f"Jitter takes the peak from {nothing.peak_db_qps} to {jitter.peak_db_qps} queries/s. "
        f"Logical expiry leaves it at {logical.peak_db_qps}, and takes the 99th percentile of "
        f"latency from {jitter.latency_p99_ms} to {logical.latency_p99_ms}. The chapter's dynamic "
        f"TTL raises it to {dynamic.peak_db_qps}",
        Verdict.PARTLY,
        "The first step protects the database and the second the callers. The third does harm.",
    )


@CLAIMS.row
def symmetric_jitter(lab: Lab) -> Row:
    fixed, symmetric = lab.run("expiry/symmetric-jitter")
    first, last = symmetric.expiry_window()
    assert 21 * 60 <= first < 21.5 * 60 and 38.5 * 60 < last <= 39 * 60
    return Row(
        "1,000 keys with a TTL of 30 min ±30% expire between minutes 21 and 39",
        f"They expire from minute {first / 60:.1f} to {last / 60:.1f}. Demand peaks at "
        f"{symmetric.peak_demand} instead of {fixed.peak_demand}",
        Verdict.HOLDS,
        "",
    )


@CLAIMS.row
def logical_expiry(lab: Lab) -> Row:
    plain, logical, coalesced = lab.run("expiry/logical-expiry")
    assert logical.latency_max_ms == 0 and plain.latency_max_ms > 50
    assert near(logical.peak_demand, plain.peak_demand, 0.15) and logical.peak_queue > 200
    assert coalesced.db_queries == 100
    return Row(
        "A value that is stale after 50 min and gone after 60 prevents the stampede, since a "
        "stale read answers at once and reloads in the background",
        f"The slowest request falls from {plain.latency_max_ms} to {logical.latency_max_ms}, but "
        f"demand peaks at {logical.peak_demand}, against {plain.peak_demand} without. With "
        f"coalescing too: {coalesced.peak_demand}",
        Verdict.PARTLY,
        "Callers are spared. Without coalescing, the database is not.",
    )


@CLAIMS.row
def staged_expiry(lab: Lab) -> Row:
    no_timer, extended, refreshed = lab.run("expiry/staged-expiry")
    assert 25 * 3600 < extended.age_max_s <= (1.05 * 25 * 60 - 5) * 60 + 1
    assert near(no_timer.outdated_ratio, outdated_share(1, 6), 0.1)
    assert extended.outdated_ratio > 0.6 and refreshed.hit_ratio == 1
    return Row(
        "A timer that extends a 1 h TTL to 24 h, five minutes before its end, keeps hot data "
        "available",
        f"Values get {extended.age_max_s} old, and {extended.outdated_ratio} of reads are outdated "
        f"if rows change every 6 h. A timer that reloads: {refreshed.age_max_s} and "
        f"{refreshed.outdated_ratio}, with no miss",
        Verdict.PARTLY,
        "Nothing is reloaded, so this is a TTL of 25 h.",
    )


@CLAIMS.row
def flash_sale(lab: Lab) -> Row:
    fixed, jittered = lab.run("expiry/flash-sale")
    larger_fixed, larger = lab.run("expiry/flash-sale", "--set traffic.keys=3.6e6")
    [skewed] = lab.run("expiry/flash-sale", "--variant fixed --set 'traffic.popularity={zipf=1}'")
    assert near(fixed.peak_db_qps, keys_read(1e6, 100_000), 0.02)
    assert near(larger_fixed.peak_db_qps, keys_read(3.6e6, 100_000), 0.02)
    assert near(jittered.peak_db_qps, 1e6 / 1200, 0.25)
    assert near(larger.peak_db_qps, 3_000, 0.12) and skewed.peak_db_qps < 50_000
    return Row(
        "In a flash sale, a batch with a 24 h TTL expires in one second and sends 100,000 "
        "queries/s. With ±10 min it sends about 3,000",
        f"A million evenly read keys: {fixed.peak_db_qps} queries/s, or {jittered.peak_db_qps} "
        f"with jitter. 3.6 million: {larger_fixed.peak_db_qps} or {larger.peak_db_qps}. "
        f"A million under Zipf's law, with no jitter: {skewed.peak_db_qps}",
        Verdict.PARTLY,
        "It holds for about 3.6 million evenly read keys (3,000/s × 20 min). The article gives "
        "neither their number nor their popularity.",
    )


@CLAIMS.row
def redis_at_full_cpu(lab: Lab) -> Row:
    fixed = lab.run("expiry/redis-expiry-cycle")["fixed"]
    assert 0.25 < fixed.peak_cache_cpu < 0.7 and 25 < fixed.latency_max_ms < 31
    return Row(
        "That wave of expiries takes Redis to 100% CPU",
        f"A million keys that expire at once take {fixed.peak_cache_cpu} of the worst second, and "
        f"the slowest request {fixed.latency_max_ms}",
        Verdict.WRONG,
        "Redis [rations its time for expiry](layers.md#rediss-expiry-cycle). Commands would have "
        "to supply the rest.",
    )


@CLAIMS.row
def redis_cpu_saved(lab: Lab) -> Row:
    fixed, _, jittered = lab.run("expiry/redis-expiry-cycle")
    assert jittered.peak_cache_cpu < fixed.peak_cache_cpu / 20
    return Row(
        "With ±10 min, Redis's peak CPU is 82% lower",
        f"Expiry's share of the worst second falls from {fixed.peak_cache_cpu} to "
        f"{jittered.peak_cache_cpu}",
        Verdict.OPEN,
        "Expiry's part all but vanishes. The total depends on what commands cost, which is not "
        "modelled.",
    )


@TRAPS.row
def lost_ttls(lab: Lab) -> Row:
    kept, lost = lab.run("freshness/lost-ttls")
    assert lost.hit_ratio > kept.hit_ratio and near(lost.age_max_s, 350 * 60, 0.01)
    assert near(lost.outdated_ratio, outdated_share(350, 120) * 350 / 360, 0.05)
    return Row(
        "A bulk import that drops TTLs leaves old data for good",
        f"Over 6 h, {lost.outdated_ratio} of reads are outdated instead of {kept.outdated_ratio}, "
        f"and values get {lost.age_max_s} old. Hits rise from {kept.hit_ratio} to {lost.hit_ratio}",
        Verdict.HOLDS,
        "An alert on the hit ratio will not see it.",
    )


@TRAPS.row
def clock_ahead(lab: Lab) -> Row:
    true_clock, ahead, _ = lab.run("expiry/clock-jump")
    assert near(ahead.peak_expiries_per_s, 100_000 * 2 / 3, 0.02)
    assert true_clock.peak_queue == 0 and ahead.peak_queue > 5_000
    return Row(
        "A clock that jumps ahead expires keys 2 h early",
        f"Of 100,000 keys with a jittered 3 h TTL, {ahead.peak_expiries_per_s} expire at once, and "
        f"{ahead.peak_queue} loads queue",
        Verdict.HOLDS,
        "Jitter is no defence.",
    )


@TRAPS.row
def persistence(lab: Lab) -> Row:
    true_clock, _, back = lab.run("expiry/clock-jump")
    assert near(back.age_max_s - true_clock.age_max_s, 7200, 0.01)
    return Row(
        "Saving and reloading Redis's data lengthens TTLs",
        "Not simulated: on Redis 7.0.15, a reload from RDB or AOF moved expiry times by 0 ms. A "
        f"clock set back by 2 h takes the greatest age from {true_clock.age_max_s} to "
        f"{back.age_max_s}",
        Verdict.WRONG,
        "Redis stores the time of expiry, not the life left. Suspect the clock.",
    )


@TRAPS.row
def volatile_ttl(lab: Lab) -> Row:
    results = lab.run("layers/eviction")
    volatile, lru = (results[it].group("prices") for it in ("volatile-ttl", "lru"))
    assert volatile.age_max_s < 10 and volatile.hit_ratio < 0.05 and lru.hit_ratio > 0.95
    return Row(
        "`volatile-ttl` evicts keys that have life left",
        f"In a full cache, prices with a 1 min TTL beside pages with 1 h get {volatile.hit_ratio} "
        f"hits, against {lru.hit_ratio} under LRU",
        Verdict.HOLDS,
        "It takes the shortest TTLs first, however hot. Redis, which samples, is less strict.",
    )
