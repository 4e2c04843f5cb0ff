#!/bin/bash
# sweep_mpi.sh MPIRUN CDAE CDAE_MPI: 1, 2 and 3 ranks, on this machine alone, write the bytes that cdae does.
set -euo pipefail
mpirun=$1 cdae=$2 cdae_mpi=$3
"$mpirun" --version 2>&1 | grep -qE 'Open ?(MPI|RTE)' || { echo "the flags here are Open MPI's"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

on_ranks() {
  "$mpirun" --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo --mca osc sm --mca odls_base_sigkill_timeout 0 -n "$1" "$cdae_mpi" "${@:2}" </dev/null
}
exits() {
  local status=0
  "${@:2}" 2>messages || status=$?
  [[ $status == "$1" ]] || { echo "exit $status, not $1: ${*:2}"; cat messages; exit 1; }
}

# Rods shorter than the arms' reach have no start, so some runs fail.
flags=(sweep delta_robot --vary 'L=uniform(0.45,0.7)' --vary m=20% --runs 150 --until 0.5 --solver rk --columns p)
exits 1 "$cdae" "${flags[@]}" -o 0.csv -o 0.json -o 0.svg
for ranks in 1 2 3; do
  exits 1 on_ranks "$ranks" "${flags[@]}" -o "$ranks.csv" -o "$ranks.json" -o "$ranks.svg" --stats "$ranks.stats"
  grep -q "\"ranks\": $ranks," "$ranks.stats"
  for ending in csv json svg; do cmp "0.$ending" "$ranks.$ending"; done
done

head -c 9000 0.csv >resumed.csv.part
exits 1 on_ranks 3 "${flags[@]}" --threads 2 -o resumed.csv --resume
cmp 0.csv resumed.csv

exits 0 on_ranks 3 sweep delta_robot --vary m=1 --until 0.1 -o fewer_runs_than_ranks.csv
[[ $(wc -l <fewer_runs_than_ranks.csv) == 2 ]]
exits 2 on_ranks 3 sweep delta_robot --vary mm=1
[[ $(grep -c 'error:.*mm' messages) == 1 ]]
