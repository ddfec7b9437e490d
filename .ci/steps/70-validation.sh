# The player's own tests, one of which plays a short case against real servers with loose bounds.
if ! command -v redis-server >/dev/null || ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  sudo=$([ "$(id -u)" -eq 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends redis-server postgresql
fi
cargo test --locked --package validation -- --test-threads 1
