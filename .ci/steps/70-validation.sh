# The player's own tests, some of which play short cases against real servers with loose bounds.
from_debian redis-server postgresql
cargo test --locked --package validation -- --test-threads 1
