"""Public incidents: whether the reported mechanism appears, and whether its cure works."""

from .lab import Lab, Variant
from .table import Claims, Row, Verdict
from .theory import near

CLAIMS = Claims("Report")
HOUR = 3600


@CLAIMS.row
def slack(lab: Lab) -> Row:
    incident, throttled, slower = lab.run("incidents/slack-cache-restart")
    assert incident.never_recovers() and throttled.recovers() and slower.failed == 0
    return Row(
        "[Slack, 2022](https://slack.engineering/slacks-incident-on-2-22-22/): a quarter of the "
        "cache was replaced, queries timed out, and nothing refilled until traffic was throttled",
        f"{incident.failed} requests fail, with no end in sight. Throttled, the trouble lasts "
        f"{throttled.recovery_s}. If the nodes go over a minute instead of 5 s, none fails",
        Verdict.HOLDS,
        "Cure: throttle, or replace nodes more slowly.",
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
    assert near(incident.peak_demand, 6_000 / 4 * 0.2, 0.2) and coalesced.db_queries == 4 * 5
    return Row(
        "[Keycloak 21521](https://github.com/keycloak/keycloak/issues/21521): on a restarted "
        "node, hundreds of requests load the same entries and queue for connections",
        f"{incident.peak_queue} loads queue on one node, and four restarts cost "
        f"{incident.db_queries} queries. With coalescing: {coalesced.peak_queue} and "
        f"{coalesced.db_queries}",
        Verdict.HOLDS,
        "Cure: coalesce within each instance.",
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
