# Charts and reports in a real browser, with the fonts that its text measurements depend on,
# and Poppler to read what it prints.
from_debian chromium fonts-liberation fonts-noto-cjk poppler-utils
cargo test --locked --test it browser:: -- --ignored
