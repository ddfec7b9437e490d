# The benchmarks and scripts.
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet ruff mypy simpy

mapfile -t scripts < <(git ls-files '*.py')
"$tools/bin/ruff" check --no-cache "${scripts[@]}"
"$tools/bin/ruff" format --no-cache --check "${scripts[@]}"
"$tools/bin/mypy" --strict --cache-dir "$tools/cache" "${scripts[@]}"
