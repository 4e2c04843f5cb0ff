#!/bin/bash
# cdae-mpi on 1 and 2 ranks of this machine, and what a row costs its collector, for docs/sweeps.md.
# usage: bench/sweep_ranks.sh [BUILD_FOLDER [RUNS]]
set -euo pipefail
build=${1:-build} runs=${2:-4096}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the seconds of the whole sweep, and those of its collector.
measure() {
  mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo --mca osc sm -n "$1" "$build/cdae-mpi" sweep delta_robot --vary m=20% --vary J=20% \
    --solver rk --engine native --runs "$runs" --stats "$work/stats.json" "${@:2}" </dev/null
  awk -F '[:,]' '/seconds/ { printf "%s ", $2 }' "$work/stats.json"
}

compare() {
  echo "$(measure 1 "${@:2}") $(measure 2 "${@:2}")" | awk -v name="$1" -v runs="$runs" \
    '{ printf "| %s | %.0f | %.1f | %.0f | %.2f |\n", name, 1e6 * ($1 - $2) / runs, 1e6 * $4 / runs, ($1 - $2) / $4, $1 / $3 }'
}

measure 1 --runs 8 -o "$work/rows.csv" >/dev/null # compiles
echo "| Output | A run (µs) | Its row (µs) | Ranks that one collector feeds | 2 ranks over 1 |"
echo "|---|---|---|---|---|"
compare "All columns" -o "$work/rows.csv"
compare "One column" --columns 'tau[1]' -o "$work/rows.csv"
compare "Bands of one column" --columns 'tau[1]' -o "$work/bands.svg"
compare "One column, IDA" --columns 'tau[1]' --solver ida --until 1 -o "$work/rows.csv"
