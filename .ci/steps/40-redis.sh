# `stampede snapshot` against real servers, which the tests start on free loopback ports.
from_debian redis-server openssl
cargo test --locked --test it live_redis -- --ignored
