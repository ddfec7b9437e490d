# A trace replayed through LRU misses exactly as often as in libCacheSim.
tools=$PWD/target/ci/replay
if [ ! -x "$tools/bin/python" ]; then
  micromamba create --quiet --yes --prefix "$tools" --override-channels --channel conda-forge \
    python=3.11 pip
fi
"$tools/bin/python" -m pip install --quiet libcachesim
cargo build --locked
"$tools/bin/python" benches/trace_replay.py "${CARGO_TARGET_DIR:-target}/debug/stampede" \
  --rows 200000 --keys 20000 --capacity 2000 --repeats 1
