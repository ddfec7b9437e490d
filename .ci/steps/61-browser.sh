# Charts and reports in a real browser, with the fonts that its text measurements depend on.
packages=(chromium fonts-liberation fonts-noto-cjk)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
  sudo=$([ "$(id -u)" -eq 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
fi
cargo test --locked --test it browser:: -- --ignored
