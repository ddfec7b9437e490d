"""The chapter's claims and formulas."""

from itertools import pairwise

from .figure import Figure
from .lab import Lab, Variant
from .table import Claims, Row, Verdict
from .theory import keys_read, near, reload_rate, zipf_weights

CLAIMS = Claims()
FORMULAS = Claims("Formula")


@CLAIMS.row
def hot_key_stampede(lab: Lab) -> Row:
    constant, log_normal, exponential = lab.run("expiry/hot-key-latency")
    # Loads go on until the first ends: 1 + rate × the mean time to that, found by integration.
    assert near(constant.db_queries, 501, 0.03) and near(constant.peak_queue, 301, 0.05)
    assert near(log_normal.db_queries, 167, 0.12) and near(exponential.db_queries, 29, 0.25)
    return Row(
        "When one hot key expires, 500 loads start at once and 300 of them queue",
        f"{constant.db_queries} loads, {constant.peak_queue} queued. If query times vary around "
        f"the same mean: {log_normal.db_queries} loads (log-normal, σ 0.5) or "
        f"{exponential.db_queries} (exponential)",
        Verdict.PARTLY,
        "It holds if every query takes the same time. The fastest one ends the stampede.",
    )


@CLAIMS.row
def jitter_on_one_key(lab: Lab) -> Row:
    fixed, random, coalesced = lab.run("chapter/hot-key")
    assert near(fixed.peak_demand, 500, 0.25) and near(random.peak_demand, 500, 0.25)
    assert coalesced.peak_demand == 1
    return Row(
        "A random TTL flattens that key's spike",
        f"Demand peaks at {fixed.peak_demand} with a fixed TTL, {random.peak_demand} with a random "
        f"one and {coalesced.peak_demand} with coalescing",
        Verdict.WRONG,
        "Jitter only moves the spike. Coalescing removes it.",
    )


@CLAIMS.row
def jitter_on_a_batch(lab: Lab) -> Row:
    fixed, random, _ = lab.run("chapter/connections")
    assert fixed.peak_demand > 4 * 200 and random.peak_queue == 0
    return Row(
        "Keys written together exhaust the pool when they expire, unless their TTLs are random",
        f"Fixed: demand peaks at {fixed.peak_demand}, and loads wait for {fixed.saturated_s}. "
        f"With 0–20% added it peaks at {random.peak_demand}, and none waits",
        Verdict.HOLDS,
        "",
    )


@CLAIMS.row
def worst_second(lab: Lab) -> Row:
    def most_misses(variant: Variant) -> float:
        seconds = zip(variant.series("requests"), variant.series("hits"), strict=True)
        return Figure(max(requests - hits for requests, hits in seconds))

    fixed, random = map(most_misses, lab.run("chapter/flow"))
    assert 3_000 < fixed < 7_000 and random < fixed / 3
    return Row(
        "With a fixed TTL the traffic falls through to the database; with a random one the cache "
        "keeps most of it",
        f"Of 10,000 requests in the worst second, {fixed} miss with a fixed TTL and {random} with "
        "a random one",
        Verdict.HOLDS,
        "Not all of it falls through: the hottest keys are back within that second.",
    )


@CLAIMS.row
def dynamic_ttl(lab: Lab) -> Row:
    _, random, dynamic = lab.run("chapter/connections")
    assert dynamic.peak_db_qps > 1.2 * random.peak_db_qps
    assert near(dynamic.peak_expiries_per_s, 100_000 / 30, 0.1)
    return Row(
        "A dynamic TTL, whose jitter follows the pool's load (10%, 20% or 40%), spreads that "
        "batch better still",
        f"Queries peak at {dynamic.peak_db_qps}/s with the dynamic TTL and {random.peak_db_qps}/s "
        "with a steady 20%",
        Verdict.WRONG,
        "The pool is idle when the batch is written, so the first wave gets the least jitter.",
    )


@CLAIMS.row
def expiry_windows(lab: Lab) -> Row:
    results = lab.run("chapter/expiries")
    fixed, example, recommended, _ = (variant.expiry_window() for variant in results)
    assert (fixed, example, recommended) == ((3600, 3601), (3600, 4200), (3960, 4680))
    return Row(
        "A TTL of 3600 s ends at one instant; adding 0–600 s spreads it over 3600–4200 s, and "
        "adding 10–30% over 3960–4680 s",
        f"Those windows, to the second. At most {results['fixed'].peak_expiries_per_s}, "
        f"{results['example'].peak_expiries_per_s} and "
        f"{results['recommended'].peak_expiries_per_s} keys expire in one second",
        Verdict.HOLDS,
        "",
    )


@CLAIMS.row
def sample_code(lab: Lab) -> Row:
    first, last = lab.run("chapter/expiries")["sample-code"].expiry_window()
    assert (first, last) == (3600, 4320)
    return Row(
        "The sample code gives the recommended 10–30%",
        f"Its keys expire over {first:.0f}–{last:.0f} s",
        Verdict.WRONG,
        "It adds 0–20%: as wide a spread, six minutes earlier.",
    )


@CLAIMS.row
def jitter_range_spread(lab: Lab) -> Row:
    results = lab.run("chapter/jitter-range", "--runs 1")
    weak, moderate, strong = (
        results[f"offset-{it}"].peak_db_qps for it in ("5-10", "10-30", "30-50")
    )
    widths = [results[f"width-{it}"].peak_db_qps for it in (5, 10, 30, 50)]
    assert weak > 1.5 * moderate and near(strong, moderate, 0.1)
    assert all(narrow > wide for narrow, wide in pairwise(widths))
    return Row(
        "Ranges of 5–10%, 10–30% and 30–50% spread the load weakly, moderately and strongly",
        f"With the offset in those ranges, queries peak at {weak}, {moderate} and {strong}/s. "
        f"With offsets from 0 up to 5%, 10%, 30% and 50%: {widths[0]}, {widths[1]}, {widths[2]} "
        f"and {widths[3]}/s",
        Verdict.PARTLY,
        "Only a range's width counts, and 10–30% is as wide as 30–50%.",
    )


@CLAIMS.row
def jitter_range_cost(lab: Lab) -> Row:
    results = lab.run("chapter/jitter-range", "--runs 1")
    steps = [results[it] for it in ("fixed", "offset-5-10", "offset-10-30", "offset-30-50")]
    fixed, weak, moderate, strong = steps
    assert all(less.hit_ratio < more.hit_ratio for less, more in pairwise(steps))
    assert near(fixed.age_max_s, 300, 0.01) and near(strong.age_max_s, 450, 0.01)
    return Row(
        "Those ranges cost none, under 5% and 5–10% of the hit ratio",
        f"The hit ratio goes from {fixed.hit_ratio:.2%} to {weak.hit_ratio:.2%}, "
        f"{moderate.hit_ratio:.2%} and {strong.hit_ratio:.2%}; the greatest age from "
        f"{fixed.age_max_s} to {weak.age_max_s}, {moderate.age_max_s} and {strong.age_max_s}",
        Verdict.WRONG,
        "Added jitter lengthens TTLs, so hits rise. The price is age.",
    )


@CLAIMS.row
def tiers(lab: Lab) -> Row:
    uncached, fixed, random = lab.run("chapter/tiers", warns=True)
    cached_share = sum(share for share in zipf_weights(100_000) if share * 10_000 > 10)
    assert uncached.hit_ratio < cached_share and uncached.never_recovers()
    assert fixed.peak_queue > 200 and random.peak_queue == 0
    return Row(
        "Keys read over 100 times a second need 20–30% jitter, those over 10 need 5–10%, and the "
        "rest can have a fixed TTL or no caching",
        f"Not caching the rest leaves {uncached.hit_ratio} hits, and the pool is full for good. "
        f"With a fixed TTL for them {fixed.peak_queue} loads queue; with jitter, "
        f"{random.peak_queue}",
        Verdict.WRONG,
        f"The cold keys take {1 - cached_share:.0%} of the reads. They are the wave, and need the "
        "jitter most.",
    )


@CLAIMS.row
def batch_writes(lab: Lab) -> Row:
    trickle, at_once, _ = lab.run("expiry/batch-writes", warns=True)
    assert near(trickle.peak_expiries_per_s, 1_000, 0.05) and trickle.peak_queue == 0
    assert at_once.peak_expiries_per_s == 300_000 and at_once.peak_queue > 1_000
    return Row(
        "1,000 writes/s give 1,000 expiries/s, but keys written on the hour expire by the hundred "
        "thousand",
        f"300,000 writes at that pace: {trickle.peak_expiries_per_s} expiries/s and no queue. "
        f"All at once: {at_once.peak_expiries_per_s} in one second, and {at_once.peak_queue} "
        "loads queue",
        Verdict.HOLDS,
        "",
    )


@CLAIMS.row
def cascade(lab: Lab) -> Row:
    outage, patient, stored, short_queue, jitter = lab.run("overload/cascade")
    assert outage.never_recovers() and outage.error_ratio > 0.8
    assert 0.2 < stored.error_ratio < outage.error_ratio / 2
    assert patient.recovers() and patient.failed == 0
    assert short_queue.recovers() and jitter.failed == 0
    return Row(
        "A saturated pool cascades into time-outs and an outage",
        f"With a 1 s deadline and two retries, {outage.error_ratio} of requests fail in the two "
        f"minutes after the wave, with no end in sight; {stored.error_ratio} if late answers are "
        f"stored. With no deadline it is over in {patient.recovery_s}, and with a queue of at "
        f"most 100 in {short_queue.recovery_s}. With jitter none fails",
        Verdict.HOLDS,
        "It takes a queue longer than the deadline, so that queries end after their callers left.",
    )


@CLAIMS.row
def shard_jitter(lab: Lab) -> Row:
    fixed, per_shard, per_key = lab.run("expiry/shard-jitter")
    assert per_key.peak_db_qps < per_shard.peak_db_qps < fixed.peak_db_qps
    assert per_shard.peak_demand < fixed.peak_demand / 3
    return Row(
        "A different offset for each shard lowers the risk",
        f"Demand peaks at {fixed.peak_demand} with no offset, {per_shard.peak_demand} with one "
        f"for each of 8 shards, and {per_key.peak_demand} with one for each key",
        Verdict.HOLDS,
        "An offset for each key does better.",
    )


@CLAIMS.row
def off_peak_rewrite(lab: Lab) -> Row:
    none, hundredth, tenth = lab.run("expiry/off-peak-rewrite")
    assert tenth.peak_demand < hundredth.peak_demand < none.peak_demand / 3
    return Row(
        "Rewriting the hot keys off-peak lowers the risk",
        f"Demand peaks at {none.peak_demand} with no rewrite, {hundredth.peak_demand} if the "
        f"hottest 1% are rewritten at night, and {tenth.peak_demand} for the hottest 10%",
        Verdict.HOLDS,
        "",
    )


@FORMULAS.row
def keys_expiring_at_once(lab: Lab) -> Row:
    writes = lab.run("expiry/batch-writes", warns=True)["writes-alone"]
    assert near(writes.peak_entries, 1_000 * 300, 0.01)
    assert near(writes.peak_expiries_per_s, 1_000, 0.05)
    return Row(
        "Keys that expire at once = writes/s × TTL",
        f"1,000 writes/s with a TTL of 300 s keep {writes.peak_entries} keys stored, of which "
        f"{writes.peak_expiries_per_s} expire in a second",
        Verdict.WRONG,
        "That is the number stored. Keys expire at the pace at which they were written.",
    )


@FORMULAS.row
def peak_with_fixed_ttl(lab: Lab) -> Row:
    results = lab.run("expiry/key-count")
    few, many = results["few-fixed"], results["many-fixed"]
    assert near(few.peak_demand, 500, 0.15) and near(many.peak_demand, 500, 0.15)
    assert near(many.peak_db_qps, keys_read(100_000, 10_000), 0.05) and few.peak_db_qps < 2_000
    return Row(
        "Peak loads with a fixed TTL = requests/s",
        f"With a pool to spare, {few.peak_demand} loads run at once for 1,000 keys and "
        f"{many.peak_demand} for 100,000. The worst second has {few.peak_db_qps} and "
        f"{many.peak_db_qps} queries",
        Verdict.WRONG,
        "Loads at once are requests/s × query time, as in the chapter's own example. Only queries "
        "per second approach requests/s, and only with many keys.",
    )


@FORMULAS.row
def peak_with_random_ttl(lab: Lab) -> Row:
    results = lab.run("expiry/key-count")
    few, many = (
        Figure(results[it].rate("db_queries", 340, 360) * 0.05)
        for it in ("few-random", "many-random")
    )
    # Each of the few keys is read 10 times a second, so a load has 0.5 duplicates on average.
    assert near(few, 1.5 * 1_000 * 0.05 / 60, 0.3) and near(many, 100_000 * 0.05 / 60, 0.05)
    return Row(
        "Peak loads with a random TTL = requests/s × query time ÷ range, which is 8.3 for a range "
        "of 60 s",
        f"At the height of the wave, {few} loads run on average for 1,000 keys and {many} for "
        "100,000",
        Verdict.WRONG,
        "Its unit is not a count, and it ignores the keys. Use keys × query time ÷ range, and add "
        "the hottest key's own stampede.",
    )


@FORMULAS.row
def fifty_times(lab: Lab) -> Row:
    results = lab.run("expiry/key-count")
    few, many = (
        Figure(results[f"{it}-fixed"].peak_db_qps / results[f"{it}-calm"].mean_db_qps)
        for it in ("few", "many")
    )
    assert near(results["many-calm"].mean_db_qps, reload_rate(100_000, 10_000, 300), 0.03)
    assert many < 50 / 1.5 and few > 50 * 4
    return Row(
        "The database's load rises 50 times",
        f"The worst second has {few} times the queries of a calm one for 1,000 keys, and {many} "
        "times for 100,000",
        Verdict.OPEN,
        "No baseline is given. The factor follows the key count and the TTL, and can be anything.",
    )
