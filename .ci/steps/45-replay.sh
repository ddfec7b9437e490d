# A trace replayed through LRU misses exactly as often as in libCacheSim.
from_conda replay python=3.11 pip
python -m pip install --quiet libcachesim
cargo build --locked
python benches/trace_replay.py "${CARGO_TARGET_DIR:-target}/debug/stampede" \
  --rows 200000 --keys 20000 --capacity 2000 --repeats 1
