"""What mathematics expects, to hold the measurements against."""

import math


def near(measured: float, expected: float, tolerance: float) -> bool:
    """The tolerance is a share of the expected value."""
    return abs(measured - expected) <= tolerance * abs(expected)


def reload_rate(keys: float, rate: float, ttl: float) -> float:
    """Loads per second of evenly read keys: each waits out its TTL, then its next read."""
    return keys / (ttl + keys / rate)


def keys_read(keys: float, reads: float) -> float:
    """How many distinct keys so many evenly spread reads touch."""
    return keys * -math.expm1(-reads / keys)


def outdated_share(ttl: float, changes_every: float) -> float:
    """The share of an entry's life after the first of its source's Poisson changes."""
    changes = ttl / changes_every
    return 1 + math.expm1(-changes) / changes


def zipf_weights(keys: int) -> list[float]:
    """Each key's share of the reads, for an exponent of 1."""
    total = sum(1 / rank for rank in range(1, keys + 1))
    return [1 / (rank * total) for rank in range(1, keys + 1)]


def zipf_hit_ratio(keys: int, rate: float, ttl: float) -> float:
    """A key read n times in a TTL has n hits for each miss."""
    return sum(share / (1 + 1 / (share * rate * ttl)) for share in zipf_weights(keys))
