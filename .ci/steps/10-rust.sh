cargo fmt --all --check
cargo clippy --workspace --all-targets --locked -- -D warnings
cargo clippy --no-default-features --locked -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --no-deps --locked
cargo test --locked
