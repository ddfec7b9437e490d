"""The articles' claims about several layers, and the tables of docs/layers.md."""

from .lab import ROOT, Lab
from .table import Claims, Row, Verdict, header, line
from .theory import near, outdated_share

CLAIMS = Claims()


@CLAIMS.row
def two_levels(lab: Lab) -> Row:
    alone, both = lab.run("layers/two-levels")
    assert 0.4 < both.local_hit_ratio < 0.6 and near(both.mean_db_qps, alone.mean_db_qps, 0.06)
    return Row(
        "A local layer of 1,000 entries for 5 s, above Redis's 30 min, takes the hot reads",
        f"On ten instances it answers {both.local_hit_ratio} of reads. The database gets "
        f"{both.mean_db_qps} queries/s, against {alone.mean_db_qps} without it",
        Verdict.HOLDS,
        "It relieves Redis, not the database.",
    )


@CLAIMS.row
def equal_ttls(lab: Lab) -> Row:
    equal, both, local, cache, _ = lab.run("layers/equal-ttls")
    assert equal.peak_queue > 1_000 and cache.peak_queue > 0
    assert both.peak_queue == 0 and local.peak_queue == 0
    return Row(
        "Layers with equal TTLs expire together, so each needs its own jitter: 1800 ± 300 s",
        f"Demand peaks at {equal.peak_demand} with no jitter and {both.peak_demand} with it in "
        f"both layers; at {cache.peak_demand} with it in Redis only, and {local.peak_demand} in "
        "the local layer only",
        Verdict.HOLDS,
        "The front layer's matters most, since its misses decide when the next one is asked.",
    )


@CLAIMS.row
def added_only(lab: Lab) -> Row:
    results = lab.run("layers/equal-ttls")
    meant, coded = (results[it].expiry_window() for it in ("own-jitter", "added-only"))
    assert (meant, coded) == ((1500, 2100), (1800, 2399))
    return Row(
        "Code that adds a random number of seconds below 600 gives ±5 min",
        f"Its keys expire over {coded[0]:.0f}–{coded[1]:.0f} s, not "
        f"{meant[0]:.0f}–{meant[1]:.0f} s",
        Verdict.WRONG,
        "The spread is as wide, but values live five minutes longer.",
    )


@CLAIMS.row
def delete_in_one_layer(lab: Lab) -> Row:
    redis_only, broadcast = lab.run("layers/delete-in-one-layer")
    expected = outdated_share(5, 60) * redis_only.local_hit_ratio
    assert near(redis_only.outdated_ratio, expected, 0.12)
    assert broadcast.outdated_ratio < redis_only.outdated_ratio / 20
    return Row(
        "On a write, it is enough to delete the key from Redis",
        f"With a change a minute and a local TTL of 5 s, {redis_only.outdated_ratio} of reads are "
        f"outdated. If every instance gets the delete too: {broadcast.outdated_ratio}",
        Verdict.WRONG,
        "Each local copy stays outdated until its TTL ends.",
    )


@CLAIMS.row
def renewed_age(lab: Lab) -> Row:
    renewed = lab.run("layers/renewed-age")["renewed"]
    assert 350 < renewed.age_max_s < 360.1
    return Row(
        "With 60 s locally over 300 s in Redis, a value that is 290 s old lives on to 350 s",
        f"Values get {renewed.age_max_s} old, and {renewed.over_budget_ratio} of reads are older "
        "than 300 s",
        Verdict.HOLDS,
        "The layers' TTLs add up.",
    )


@CLAIMS.row
def remaining_budget(lab: Lab) -> Row:
    results = lab.run("layers/renewed-age")
    renewed, respected = results["renewed"], results["respected"]
    assert 299 < respected.age_max_s <= 300 and respected.db_queries < 1.2 * renewed.db_queries
    return Row(
        "Cutting the local TTL to what is left of the budget, 10 s for that value, keeps the bound",
        f"No value is older than {respected.age_max_s}. The database gets {respected.db_queries} "
        f"queries instead of {renewed.db_queries}",
        Verdict.HOLDS,
        "",
    )


@CLAIMS.row
def short_over_long(lab: Lab) -> Row:
    variant = lab.run("layers/renewed-age")["short-over-long"]
    assert 3600 < variant.age_max_s < 3630.1
    return Row(
        "30 s locally over 1 h in Redis does not bound the age at 30 s",
        f"Values get {variant.age_max_s} old",
        Verdict.HOLDS,
        "The local layer reloads from Redis, not from the source.",
    )


@CLAIMS.row
def cdn(lab: Lab) -> Row:
    results = lab.run("layers/renewed-age")
    renewed, respected = results["cdn"], results["cdn-respected"]
    assert 450 < renewed.age_max_s < 480.1 and respected.age_max_s <= 300
    return Row(
        "A CDN is one more layer in the same budget",
        f"120 s at the edge, above 60 s and 300 s, serves values {renewed.age_max_s} old; "
        f"{respected.age_max_s} if every layer respects the budget",
        Verdict.HOLDS,
        "",
    )


def example(lab: Lab) -> list[str]:
    scenario = "layers/fresh-prices"
    lab.run(scenario)
    text = (ROOT / f"scenarios/{scenario}.toml").read_text(encoding="utf-8")
    return ["```toml", *text.splitlines(), "```"]


def eviction(lab: Lab) -> list[str]:
    results = lab.run("layers/eviction")
    unbounded, lru, lfu, random, volatile = (it.hit_ratio for it in results)
    assert unbounded > lfu > lru > random > volatile
    assert results["lfu"].group("prices").hit_ratio < results["lru"].group("prices").hit_ratio
    rows = [
        line([name, it.group("prices").hit_ratio, it.group("pages").hit_ratio, it.mean_db_qps])
        for name, it in results.variants.items()
    ]
    titles = header(["Variant", "Hits on prices", "Hits on pages", "Queries/s"])
    return [*titles, *rows, *command_block(lab)]


def expiry_cycle(lab: Lab) -> list[str]:
    busy, idle, _ = lab.run("expiry/redis-expiry-cycle")
    assert near(idle.peak_cache_cpu, 0.25, 0.02) and 0.4 < busy.peak_cache_cpu < 0.62
    assert 25 < busy.latency_max_ms < 31
    return [
        *header(["A million keys expire at once", "Simulated", "Redis 7.0.15"]),
        line(["Peak CPU when idle", idle.peak_cache_cpu, "22–24%"]),
        line(["Peak CPU with traffic", busy.peak_cache_cpu, "61–62%, commands included"]),
        line(["Longest stall with traffic", f"{busy.latency_max_ms - 1:.0f} ms", "28–29 ms"]),
        *command_block(lab),
    ]


def command_block(lab: Lab) -> list[str]:
    return ["", "```sh", *lab.commands, "```"]
