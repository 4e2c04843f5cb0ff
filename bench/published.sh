#!/bin/bash
# The digits reached on the published problems, with both solvers: -log10 of the largest error over the largest
# value, for each kind of quantity. published.csv holds the published values.
# usage: bench/published.sh [CDAE [TOLERANCE...]]
set -euo pipefail
cdae=${1:-build/cdae}
tolerances=("${@:2}")
((${#tolerances[@]})) || tolerances=(1e-8 1e-11)
values=$(dirname "$0")/published.csv

digits() { # model t kind solver tolerance
  if ! rows=$("$cdae" run "$1" --until "$2" --solver "$4" --tol "$5" --quiet 2>/dev/null); then
    printf ' failed |'
    return
  fi
  awk -F, -v model="$1" -v t="$2" -v kind="$3" '
    function size(x) { return x < 0 ? -x : x }
    NR == FNR { if ($1 == model && $2 == t && $3 == kind) wanted[$4] = $5; next }
    FNR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
    { split($0, last) }
    END {
      for (name in wanted) {
        if (!(name in column)) { print "no column " name > "/dev/stderr"; exit 1 }
        if (size(last[column[name]] - wanted[name]) > error) error = size(last[column[name]] - wanted[name])
        if (size(wanted[name]) > scale) scale = size(wanted[name])
      }
      printf " %.1f |", (error > 1e-16 * scale ? -log(error / scale) / log(10) : 16)
    }' "$values" - <<<"$rows"
}

heading="| Model | t | Of |" rule="|---|---|---|"
for tolerance in "${tolerances[@]}"; do
  heading+=" ida, $tolerance | rk, $tolerance |" rule+="---|---|"
done
printf '%s\n' "$heading" "$rule"
tail -n +2 "$values" | cut -d, -f1-3 | uniq | while IFS=, read -r model t kind; do
  printf '| %s | %s | %s |' "$model" "$t" "$kind"
  for tolerance in "${tolerances[@]}"; do
    for solver in ida rk; do digits "$model" "$t" "$kind" "$solver" "$tolerance"; done
  done
  echo
done
