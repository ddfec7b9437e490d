# `stampede snapshot` against real servers, which the tests start on free loopback ports.
if ! command -v redis-server >/dev/null || ! command -v openssl >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server openssl
fi
cargo test --locked --test it live_redis -- --ignored
