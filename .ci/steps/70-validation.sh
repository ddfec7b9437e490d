# The player's own tests, one of which plays a short case against real servers with loose bounds.
from_debian redis-server postgresql
cargo test --locked --package validation -- --test-threads 1
