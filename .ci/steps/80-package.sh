# The package installs, and its binary works in an empty folder.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# `cargo install --git URL` refuses to choose if it can see a second package with a binary.
[ "$(cargo metadata --locked --no-deps --format-version 1 | grep -o '"kind":\["bin"\]' | wc -l)" = 1 ]

cargo package --locked --allow-dirty --no-verify --target-dir "$scratch"
tar --extract --gzip --directory "$scratch" --file "$scratch"/package/stampede-sim-*.crate
# A debug build reuses the dependencies that the tests have built.
cargo install --locked --debug --path "$scratch"/stampede-sim-* --root "$scratch" --target-dir target

mkdir "$scratch/empty"
cd "$scratch/empty"
PATH=$scratch/bin:$PATH
stampede init jitter-sweep
stampede run jitter-sweep.toml --quiet --runs 1 --set cache.jitter=20%
stampede sweep jitter-sweep.toml --quiet --runs 1 --vary cache.jitter=0%,20% --require any
stampede chapter --quiet
for file in jitter-sweep/{connections.svg,report.html,sweep.csv} chapter/hot-key.svg; do
  test -s "output/$file"
done
