# Charts and reports in a real browser, with the fonts that its text measurements depend on.
from_debian chromium fonts-liberation fonts-noto-cjk
cargo test --locked --test it browser:: -- --ignored
