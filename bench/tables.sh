#!/bin/bash
# CPU seconds to load a table of a million rows, and to run through a twentieth of it; and to load every column of
# tables that have a thousand rows.
# usage: bench/tables.sh [CDAE]
set -euo pipefail
cdae=${1:-build/cdae}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
TIMEFORMAT='%U s user, %S s system'

for digits in 9 17; do
  awk -v format="%.${digits}g,%.${digits}g\n" \
    'BEGIN { print "time,push"; for (i = 0; i < 1e6; i++) printf format, i / 1e3, sin(i / 1e3) }' >"$folder/$digits.csv"
done
tr ',.' ';,' <"$folder/9.csv" >"$folder/semicolons.csv"

measure() { # function file flag...
  printf 'coord x = 0\nkinetic x%s^2/2\nforce %s("%s", "push", t) on x\n' "'" "$1" "$2" >"$folder/model.cdae"
  printf '%-56s' "$*"
  { time "$cdae" run "$folder/model.cdae" "${@:3}" >/dev/null; } 2>&1
}

for file in 9.csv 17.csv semicolons.csv; do measure spline "$file" --until 0; done
for solver in ida rk; do measure spline 9.csv --until 50 --solver "$solver"; done

for columns in 100 1000 10000; do
  awk -v n="$columns" 'BEGIN { for (i = -1; i < 1e3; i++) for (j = 0; j <= n; j++)
    printf "%s%s", i < 0 ? "c" j : j ? sin(i + j) : i / 8, j < n ? "," : "\n" }' >"$folder/wide.csv"
  { echo "coord x = 0; kinetic x'^2/2" && seq -f 'force table("wide.csv", "c%g", t) on x' "$columns"; } >"$folder/model.cdae"
  printf '%-56s' "$columns columns"
  { time "$cdae" run "$folder/model.cdae" --until 0 >/dev/null; } 2>&1
done
