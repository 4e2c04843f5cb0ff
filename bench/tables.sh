#!/bin/bash
# CPU seconds to load a table of a million rows, and to run through a twentieth of it.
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
