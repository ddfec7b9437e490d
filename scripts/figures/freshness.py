"""The articles' claims about choosing a TTL, and about deleting what has changed."""

from .figure import Figure
from .lab import Lab
from .table import Claims, Row, Verdict
from .theory import near, outdated_share, reload_rate, zipf_hit_ratio

CLAIMS = Claims()
INVALIDATION = Claims()


@CLAIMS.row
def trade(lab: Lab) -> Row:
    second, minute, hour = lab.run("freshness/ttl-trade")
    for variant, ttl in ((second, 1), (minute, 60), (hour, 3600)):
        assert near(variant.hit_ratio, zipf_hit_ratio(100_000, 2_000, ttl), 0.03)
        assert near(variant.age_max_s, ttl, 0.03)
    assert second.peak_entries < minute.peak_entries < hour.peak_entries
    return Row(
        "A long TTL buys hits with freshness and memory; a short one does the reverse",
        f"TTLs of 1 s, 1 min and 1 h give {second.hit_ratio}, {minute.hit_ratio} and "
        f"{hour.hit_ratio} hits, values up to {second.age_max_s}, {minute.age_max_s} and "
        f"{hour.age_max_s} old, and {second.peak_entries}, {minute.peak_entries} and "
        f"{hour.peak_entries} entries",
        Verdict.HOLDS,
        "",
    )


@CLAIMS.row
def one_second_everywhere(lab: Lab) -> Row:
    [base] = lab.run("layers/one-second-everywhere")
    hot, tail = base.group("hot"), base.group("long-tail")
    assert hot.hit_ratio > 0.98 and near(tail.mean_db_qps, reload_rate(100_000, 2_000, 1), 0.02)
    return Row(
        "With 1 s in every layer, nearly every request goes to the source",
        f"2,000 requests/s get {tail.hit_ratio} hits over 100,000 keys, and {hot.hit_ratio} "
        "over 10",
        Verdict.PARTLY,
        "It holds for keys that are read much less than once a second. Hot keys still hit.",
    )


@CLAIMS.row
def data_classes(lab: Lab) -> Row:
    [base] = lab.run("freshness/data-classes")
    classes = [base.group(it) for it in ("settings", "products", "rankings", "stock")]
    assert all(near(it.outdated_ratio, outdated_share(1, 10), 0.15) for it in classes)
    assert all(it.hit_ratio > 0.98 for it in classes)
    day, hour, minutes, seconds = classes
    return Row(
        "Data should get 24 h, 1 h, 5 min or 10 s, by how often it changes",
        f"If each class changes once in ten TTLs, {day.outdated_ratio}, {hour.outdated_ratio}, "
        f"{minutes.outdated_ratio} and {seconds.outdated_ratio} of its reads are outdated. The "
        f"shortest TTL still gets {seconds.hit_ratio} hits",
        Verdict.HOLDS,
        "The outdated share is about half of TTL ÷ time between changes, whatever the scale.",
    )


@CLAIMS.row
def sliding_sessions(lab: Lab) -> Row:
    fixed, sliding = lab.run("freshness/sliding-sessions")
    assert sliding.db_queries < fixed.db_queries / 100 and near(sliding.age_max_s, 8 * 3600, 0.01)
    return Row(
        "A session's 30 min should restart with each read",
        f"In 8 h, 2,000 active sessions are reloaded {sliding.db_queries:.0f} times instead of "
        f"{fixed.db_queries}. The oldest value is {sliding.age_max_s} old",
        Verdict.HOLDS,
        "Nothing then bounds the age, so it suits only data that is written through the cache.",
    )


@CLAIMS.row
def ttl_by_read_count(lab: Lab) -> Row:
    by_count, by_rate = (it.group("cold") for it in lab.run("freshness/ttl-by-read-count"))
    assert near(by_count.mean_db_qps, reload_rate(500, 25, 3600), 0.05)
    assert near(by_count.age_max_s, 3600, 0.01) and near(by_rate.age_max_s, 60, 0.01)
    return Row(
        "1 h after 1,000 reads, 10 min after 100 and else 1 min gives long TTLs to hot keys only",
        f"After 7 h, keys read once in 20 s serve values {by_count.age_max_s} old. With rules on "
        f"the rate of reads: {by_rate.age_max_s}",
        Verdict.WRONG,
        "The count never decays, so every key ends up in the top class.",
    )


@CLAIMS.row
def budgets(lab: Lab) -> Row:
    naive, respected = lab.run("freshness/budgets")
    for name, budget in (("copy", 300), ("prices", 10), ("stock", 3)):
        assert respected.group(name).age_max_s <= budget < naive.group(name).age_max_s
    prices, stock = naive.group("prices"), naive.group("stock")
    return Row(
        "Each class of data needs a budget for its age: 5 min for copy, 10 s for prices, 3 s for "
        "stock",
        f"With the budget as Redis's TTL, below a 2 s local layer, {prices.over_budget_ratio} of "
        f"prices and {stock.over_budget_ratio} of stock levels are too old. With `respect_budget` "
        f"none is, for {respected.mean_db_qps} queries/s instead of {naive.mean_db_qps}",
        Verdict.HOLDS,
        "A budget is not a TTL: all the layers share it.",
    )


@CLAIMS.row
def permissions(lab: Lab) -> Row:
    checks = lab.run("freshness/budgets")["respected"].group("permissions")
    assert near(checks.mean_db_qps, 50, 0.03) and near(checks.age_max_s, 0.02, 0.01)
    return Row(
        "High-risk permission checks should go to the source",
        f"50 checks/s cost {checks.mean_db_qps} queries/s, and no answer is older than its query: "
        f"{checks.age_max_s}",
        Verdict.HOLDS,
        "Size the pool for all of them.",
    )


@CLAIMS.row
def missing_rows(lab: Lab) -> Row:
    never, short, long = (it.group("absent") for it in lab.run("freshness/missing-rows"))
    assert near(never.mean_db_qps, 400, 0.02)
    for variant, ttl in ((short, 10), (long, 60)):
        assert near(variant.mean_db_qps, reload_rate(400, 400, ttl), 0.08)
        assert near(variant.age_max_s, ttl, 0.01)
    return Row(
        '"No such row" should be cached for 10–60 s',
        f"Reads of 400 missing rows cost {never.mean_db_qps} queries/s uncached, "
        f"{short.mean_db_qps} with 10 s and {long.mean_db_qps} with 60 s",
        Verdict.HOLDS,
        "A new row stays unseen for as long. It is no help if each read names another key.",
    )


@INVALIDATION.row
def unreliable_deletes(lab: Lab) -> Row:
    results = lab.run("freshness/unreliable-deletes")
    prompt, late, repeated, tenth_lost, all_lost, _ = results
    oldest = max(variant.age_max_s for variant in results)
    assert near(oldest, 60, 0.01) and near(all_lost.outdated_ratio, outdated_share(1, 10), 0.06)
    assert prompt.outdated_ratio < repeated.outdated_ratio < late.outdated_ratio
    assert repeated.db_queries > late.db_queries
    extra = Figure(repeated.db_queries / late.db_queries - 1, "extra_ratio")
    return Row(
        "Deletes come late, twice or never, and the TTL heals what they miss",
        f"Outdated reads: {prompt.outdated_ratio} with prompt deletes, {late.outdated_ratio} if "
        f"they take 5 s on average, {tenth_lost.outdated_ratio} with a tenth lost, "
        f"{all_lost.outdated_ratio} with all lost. Repeats cost {extra} more queries. With a TTL "
        f"of 1 min, no value is older than {oldest}",
        Verdict.HOLDS,
        "",
    )


@INVALIDATION.row
def late_fill(lab: Lab) -> Row:
    unchecked, checked = lab.run("incidents/go-zero-late-fill")
    # One load in 60 is overtaken by a change, and its value stays until the next.
    assert near(unchecked.outdated_ratio, 1 / 60, 0.15)
    assert checked.outdated_ratio < unchecked.outdated_ratio / 10
    return Row(
        "A slow load of version 10 must not overwrite version 11 "
        "(as in [go-zero 3000](https://github.com/zeromicro/go-zero/issues/3000))",
        f"With 1 s loads and a change a minute, {unchecked.outdated_ratio} of reads are outdated "
        f"though every delete arrives. With `version_check`: {checked.outdated_ratio}",
        Verdict.HOLDS,
        "What is left are the callers of the overtaken loads themselves.",
    )


@INVALIDATION.row
def drill_cut_channel(lab: Lab) -> Row:
    results = lab.run("freshness/unreliable-deletes")
    cut, prompt = results["channel-cut"], results["prompt"]
    assert near(cut.outdated_ratio, outdated_share(1, 10) / 3, 0.15)
    assert near(cut.age_max_s, 60, 0.01) and near(cut.hit_ratio, prompt.hit_ratio, 0.001)
    return Row(
        "Drill: cut the delete channel, and see that the TTL still bounds the age",
        f"Cut for 10 min of 30, {cut.outdated_ratio} of reads are outdated and none is older than "
        f"{cut.age_max_s}. Hits are {cut.hit_ratio}, against {prompt.hit_ratio}",
        Verdict.HOLDS,
        "The hit ratio does not show the cut.",
    )


@INVALIDATION.row
def drill_warm_up(lab: Lab) -> Row:
    cold, warmed, jittered = lab.run("expiry/warm-up")
    assert near(warmed.peak_demand, cold.peak_demand, 0.2) and cold.peak_queue > 500
    assert jittered.peak_queue == 0
    return Row(
        "Drill: warm a batch, and watch it expire",
        f"Demand peaks at {cold.peak_demand} from a cold start, at {warmed.peak_demand} one TTL "
        f"after warming, and at {jittered.peak_demand} if the batch is jittered",
        Verdict.HOLDS,
        "Warming without jitter only postpones the cold start.",
    )


@INVALIDATION.row
def drill_canary(lab: Lab) -> Row:
    trial, roll_out = lab.run("freshness/canary-ttl")
    canary = trial.group("canary")
    assert near(10 * canary.mean_db_qps, roll_out.mean_db_qps, 0.03)
    return Row(
        "Drill: try a new TTL on one group first",
        f"A tenth of the keys, cut from 5 min to 30 s, make {canary.mean_db_qps} queries/s. All "
        f"of them then make {roll_out.mean_db_qps}",
        Verdict.HOLDS,
        "The group must be typical, and the trial must outlast the old TTL.",
    )
