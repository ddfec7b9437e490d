"""Public incidents: whether the reported mechanism appears, and whether its cure works."""

from .lab import Lab, Variant
from .table import Claims, Row, Verdict
from .theory import near

CLAIMS = Claims("Report")
HOUR = 3600


@CLAIMS.row
def slack(lab: Lab) -> Row:
    incident, throttled, shallow, lifted, slower, smaller = lab.run("incidents/slack-cache-restart")
    swamped = incident.rate("db_queries", 60, 180)
    assert incident.never_recovers() and near(swamped, 8 / 0.02 / (1 + 0.002 * (500 - 8)), 0.05)
    assert throttled.recovers() and shallow.never_recovers() and lifted.never_recovers()
    assert lifted.rate("failed", 100, 120) == 0 and slower.failed == 0 and smaller.recovers()
    return Row(
        "[Slack, 2022](https://slack.engineering/slacks-incident-on-2-22-22/): a quarter of the "
        "cache was replaced, queries timed out, and nothing refilled until traffic was throttled",
        f"The swamped database finishes {swamped} queries/s of its usual 400, and "
        f"{incident.failed} requests fail, with no end in sight. If traffic is cut to an eighth "
        f"and let back slowly, the trouble lasts {throttled.recovery_s}; with a pool of 16 instead "
        f"of 500, {smaller.recovery_s}. If the nodes go over a minute instead of 5 s, none fails",
        Verdict.HOLDS,
        "Cure: throttle, shrink the pool, or replace nodes more slowly. A cut to a quarter is not "
        "enough, and the trouble returns if the throttle is lifted at once after a minute.",
    )


@CLAIMS.row
def facebook(lab: Lab) -> Row:
    incident, shut = lab.run("incidents/facebook-bad-setting")
    failing = incident.rate("failed", 60, 80) / incident.rate("requests", 60, 80)
    assert incident.never_recovers() and failing > 0.95 and shut.recovers()
    return Row(
        "[Facebook, 2010](https://docs.microsoft.com/en-us/archive/blogs/architectsrule/"
        "facebook-more-details-on-todays-outage): every client reloaded one bad setting, and the "
        "overload outlived the fix",
        f"Half a minute after the fix, {failing:.0%} of requests still fail. Shutting "
        f"the site for 10 s ends the trouble after {shut.recovery_s} in all",
        Verdict.HOLDS,
        "Cure: stop the traffic until one load gets through.",
    )


@CLAIMS.row
def github(lab: Lab) -> Row:
    incident, kept = lab.run("incidents/github-shorter-ttl")
    weekend = incident.rate("db_queries", 24 * HOUR, 48 * HOUR)
    before = kept.rate("db_queries", 24 * HOUR, 48 * HOUR)
    assert incident.rate("failed", 0, 48 * HOUR) == 0 and incident.failed > 100_000
    assert kept.failed == 0
    return Row(
        "[GitHub, 2026](https://postmortems.app/postmortem/e696c413-9af6-4e51-b073-51edbdb1ed2a"
        ".json): a TTL cut from 12 h to 2 h on a Saturday overloaded a database on Monday",
        f"Sunday has {weekend} queries/s instead of {before}, and no failure. On Monday "
        f"{incident.failed} requests fail; with the old TTL, {kept.failed}",
        Verdict.HOLDS,
        "Cure: keep the TTL until it has been tried at the peak rate.",
    )


@CLAIMS.row
def wikimedia(lab: Lab) -> Row:
    incident, caught = lab.run("incidents/wikimedia-no-fills")
    first, seventh = incident.rate("db_queries", 0, 60), incident.rate("db_queries", 360, 420)
    assert seventh > 5 * first and incident.rate("failed", 0, 420) == 0
    assert incident.failed > 1_000 and caught.failed == 0
    return Row(
        "[Wikimedia, 2021](https://wikitech.wikimedia.org/wiki/Incident_documentation/"
        "2021-04-29_db_and_memc_load): a bug stopped fills, and load crept up for a week until "
        "an ordinary peak tipped it over",
        f"With a minute for a day, queries grow from {first}/s on the first to {seventh}/s on the "
        f"seventh with no failure. Then {incident.failed} requests fail; {caught.failed} if fills "
        "resume after the third",
        Verdict.HOLDS,
        "Cure: alert on the hit ratio, not on errors.",
    )


@CLAIMS.row
def golang_lru(lab: Lab) -> Row:
    def second_wave(variant: Variant) -> float:
        return max(variant.series("db_queries", 120, 480))

    results = lab.run("incidents/golang-lru-deploy-waves")
    incident, added, subtracted, both_ways = map(second_wave, results)
    assert max(added, subtracted, both_ways) < incident / 5
    assert near(added, both_ways, 0.3) and near(subtracted, both_ways, 0.3)
    assert results["subtracted"].age_max_s < 300.1 < results["both-ways"].age_max_s
    return Row(
        "[golang-lru 203](https://github.com/hashicorp/golang-lru/issues/203): after a deploy, "
        "database load returns in waves. Should jitter add, subtract or do both?",
        f"One TTL after the deploy, queries peak at {incident}/s. With a range of 20% added, "
        f"subtracted or centred: {added}, {subtracted} and {both_ways}/s",
        Verdict.HOLDS,
        "Cure: any of them. Only subtracting keeps the TTL as a bound on age.",
    )


@CLAIMS.row
def keycloak(lab: Lab) -> Row:
    incident, coalesced = lab.run("incidents/keycloak-cold-node")
    assert incident.peak_queue == 250 - 20 and coalesced.db_queries == 4 * 5
    assert incident.peak_backlog > 0 and coalesced.peak_backlog > 0
    return Row(
        "[Keycloak 21521](https://github.com/keycloak/keycloak/issues/21521): on a restarted "
        "node, hundreds of requests load the same entries and hold threads while they queue for "
        "connections",
        f"{incident.peak_queue} of a node's 250 threads queue for a connection, and "
        f"{incident.peak_backlog} requests for a thread. Four restarts cost {incident.db_queries} "
        f"queries, and the slowest request takes {incident.latency_max_ms}. With coalescing: "
        f"{coalesced.db_queries} queries and {coalesced.latency_max_ms}",
        Verdict.HOLDS,
        "Cure: coalesce within each instance. Its waiters still hold threads, but only for the "
        "time of one query.",
    )


@CLAIMS.row
def hybrid_cache(lab: Lab) -> Row:
    incident, fleet = lab.run("incidents/hybridcache-per-process")
    assert near(incident.db_queries, 50, 0.02) and fleet.db_queries == 1
    return Row(
        "[dotnet/extensions 6759](https://github.com/dotnet/extensions/issues/6759): HybridCache "
        "joins loads within a process, so each server still queries once",
        f"One expiry costs {incident.db_queries} queries on 50 servers, or {fleet.db_queries} if "
        "loads are joined across them",
        Verdict.HOLDS,
        "Cure: a lock that the fleet shares.",
    )


@CLAIMS.row
def bucketeer(lab: Lab) -> Row:
    incident, detached = lab.run("incidents/bucketeer-cancelled-load")
    assert incident.peak_queue == 0 and incident.failed > 3 * detached.failed
    return Row(
        "[Bucketeer 2552](https://github.com/bucketeer-io/bucketeer/issues/2552): a shared load "
        "was cancelled with its first caller, and all its waiters failed",
        f"One change fails {incident.failed} requests, though no load waits for a connection. If "
        f"the load outlives its caller: {detached.failed}",
        Verdict.HOLDS,
        "Cure: detach the load from the caller's deadline.",
    )


@CLAIMS.row
def nginx(lab: Lab) -> Row:
    incident, longer = lab.run("incidents/nginx-lapsed-lock")
    assert incident.db_queries == 4 and near(incident.latency_max_ms, 4 * 103_000, 0.03)
    assert longer.db_queries == 1
    return Row(
        "[docker-registry-proxy 31](https://github.com/rpardini/docker-registry-proxy/issues/31): "
        "despite nginx's 5 s lock, four clients each made the same 103 s download, in 367 s",
        f"{incident.db_queries} downloads, of which the slowest takes {incident.latency_max_ms}. "
        f"With a 5 min lock: {longer.db_queries}, in {longer.latency_max_ms}",
        Verdict.HOLDS,
        "Cure: a lock that outlasts the load.",
    )


@CLAIMS.row
def hung_memcached(lab: Lab) -> Row:
    incident, timed = lab.run("incidents/wikimedia-hung-memcached")
    assert incident.peak_workers == 8 * 30 and incident.worst_error_ratio > 0.99
    assert incident.recovers() and incident.recovery_s < 28 + 3
    assert timed.failed == 0 and timed.peak_backlog < incident.peak_backlog / 100
    return Row(
        "[Wikimedia, 2013](https://wikitech-static.wikimedia.org/w/index.php?title=Incidents/"
        "20130508-memcached&oldid=588017): one memcached server lost its link, every application "
        "server blocked on it, and the site was down until that server left the pool",
        f"With one server of 16 silent for 28 s, all {incident.peak_workers} workers are held, "
        f"{incident.worst_error_ratio} of requests fail in the worst 10 s, and the trouble lasts "
        f"{incident.recovery_s}. With a time-out of 250 ms on lookups, busy workers "
        f"peak at {timed.peak_workers} and no request fails",
        Verdict.HOLDS,
        "Cure: a time-out on lookups, if the database can take the lost server's reads.",
    )


@CLAIMS.row
def nexus(lab: Lab) -> Row:
    results = lab.run("incidents/nexus-cold-permissions")
    cold, threads, warm = (variant.group("listings").latency_max_ms for variant in results)
    blocked, freed, _ = (variant.group("others").latency_max_ms for variant in results)
    assert results["incident"].peak_workers == 16 and blocked > 10_000 and freed == 0
    assert 20_000 < cold < 60_000 and near(threads, cold, 0.25) and near(warm, 200, 0.05)
    return Row(
        "[nexus 932](https://github.com/nexi-lab/nexus/issues/932): permissions expired together, "
        "requests that take 0.2 s warm took over 60 s, and they held every thread",
        f"The slowest listing takes {cold}, and a request that needs only one of the 16 threads "
        f"waits {blocked}. With 200 threads: {threads} and {freed}. If a timer keeps the cache "
        f"warm, no listing takes over {warm}",
        Verdict.PARTLY,
        "The server hangs, but our guesses do not reach 60 s. Cure: keep the cache warm. More "
        "threads help only the other requests.",
    )


@CLAIMS.row
def etsy(lab: Lab) -> Row:
    results = lab.run("incidents/etsy-hot-key")
    full, busy, local = (variant.group("others").worst_latency_p99_ms for variant in results)
    assert full > 200 and busy < 15 and local < 7
    return Row(
        "[Etsy, 2012](https://www.etsy.com/codeascraft/mctop-a-tool-for-analyzing-memcache-get-"
        "traffic/): one hot key filled its server's link. The 90th percentile of reads went from "
        "5 ms to 35 ms at 80% of the link, and over 200 ms when it was full",
        f"For the other keys, the 99th percentile is {busy} at 80% of the link, and {full} over "
        f"10 s at 105%. With the hot key kept in each instance for 1 s: {local}",
        Verdict.PARTLY,
        "A full link slows the other keys, but at 80% a queue of random arrivals and equal values "
        "gives nothing like 35 ms. Cure: a local layer.",
    )


@CLAIMS.row
def goo(lab: Lab) -> Row:
    through, fast = lab.run("incidents/goo-fall-through")
    swamped, spared = through.rate("db_queries", 15, 69), fast.rate("db_queries", 15, 69)
    slowed, calm = through.group("others"), fast.group("others")
    assert near(swamped, 4 / 0.005, 0.05) and near(spared, 20, 0.2)
    assert slowed.latency_max_ms > 20 * calm.latency_max_ms and slowed.failed == 0
    assert 0 < through.failed < fast.failed
    return Row(
        "[goo 196](https://github.com/ncbo/goo/pull/196): a request reads about 2,000 keys, so "
        "falling through while Redis is down would swamp the store for all who share it",
        f"In a minute without Redis, three such requests a second take the store from {spared} "
        f"queries/s to {swamped}, its limit, and its other users wait up to "
        f"{slowed.latency_max_ms}. If failed lookups fail the request, they wait "
        f"{calm.latency_max_ms}, but {fast.failed} requests fail instead of {through.failed}",
        Verdict.HOLDS,
        "Cure: fail at once, which spares the others at these requests' cost. Here the others are "
        "slowed, and none of them fails.",
    )


@CLAIMS.row
def chronon(lab: Lab) -> Row:
    incident, brief = lab.run("incidents/chronon-cached-errors")
    assert near(incident.recovery_s, 2 * HOUR, 0.05) and incident.failed > 100 * brief.failed
    assert brief.rate("failed", 16 * 60, 150 * 60) == 0
    return Row(
        "[Chronon 806](https://github.com/airbnb/chronon/pull/806): a few time-outs were cached "
        "for 2 h as if they were values, so those hosts kept failing",
        f"A fifth of the loads fail for 5 min. Then requests fail for {incident.recovery_s}, "
        f"{incident.failed} in all. If errors are kept for 5 s, {brief.failed:.0f} fail",
        Verdict.HOLDS,
        "Cure: give errors a short TTL of their own.",
    )


@CLAIMS.row
def logflare(lab: Lab) -> Row:
    incident, later, checked = lab.run("incidents/logflare-lagging-replica")
    assert incident.outdated_ratio > 100 * max(later.outdated_ratio, checked.outdated_ratio)
    assert checked.db_queries > 1.3 * incident.db_queries
    return Row(
        "[Logflare 3883](https://github.com/Logflare/logflare/pull/3883), a review comment: a "
        "delete can arrive before the replica has the change, so the refill stores the old value",
        f"With a lag of 500 ms, {incident.outdated_ratio} of reads are outdated though every "
        f"delete arrives. If deletes wait 1 s: {later.outdated_ratio}. With `version_check`: "
        f"{checked.outdated_ratio}, for {checked.db_queries} queries instead of "
        f"{incident.db_queries}",
        Verdict.HOLDS,
        "Cure: delete after the lag has passed, or refuse fills of older versions.",
    )


@CLAIMS.row
def mdn(lab: Lab) -> Row:
    incident, smaller = lab.run("incidents/mdn-pool-per-replica")
    assert incident.rate("failed", 0, 30) == 0 and incident.failed == incident.rejected > 100
    assert smaller.failed == 0 and smaller.peak_queue > 0
    return Row(
        "[MDN HTTP Observatory 386](https://github.com/mdn/mdn-http-observatory/pull/386): at five "
        "replicas, their pools together passed PostgreSQL's limit of 100 connections",
        f"With pools of 40, nothing fails on two replicas, and {incident.rejected} loads are "
        f"refused in a busy minute on five. With pools of 20 none is, and the queue "
        f"peaks at {smaller.peak_queue}",
        Verdict.HOLDS,
        "Cure: divide the server's limit by the greatest number of replicas.",
    )
