#!/bin/sh
# Every figure of docs/design/performance.md, in one run. `make test` first sets up what they need.
cd "$(dirname "$0")/.." || exit
export PATH="$PWD/.venv/bin:$PATH" PVCHECK_PEER="$PWD/.venv/peer/bin/pvcheck"
export VERIFYPROBLEM="$PWD/.venv/problemtools/bin/verifyproblem"
[ -x "$VERIFYPROBLEM" ] || { python -m venv .venv/problemtools && .venv/problemtools/bin/pip install -q problemtools; }
for benchmark in referee engine hangs unruly warm pairs cluster scale term site_build \
    against_pvcheck against_problemtools commands teaching diagnosis fairness fuzzing; do
    echo "== $benchmark"
    python "benchmarks/$benchmark.py"
done
echo "== fuzzing, on a seed that it was not tuned on"
python benchmarks/fuzzing.py --seed 4 --programs 0 --subjects statistics calculator dates
echo "== unit_tests"
python benchmarks/unit_tests.py 30 300
