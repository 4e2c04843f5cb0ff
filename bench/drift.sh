#!/bin/bash
# The tables of docs/drift.md: every form on four models, and then Baumgarte's gains over each model's natural rate.
# usage: bench/drift.sh [CDAE]
set -euo pipefail
cdae=${1:-build/cdae}
models=(delta_robot hovering_mass pendulum andrews_squeezer)
declare -A until=([delta_robot]=100 [hovering_mass]=100 [pendulum]=100 [andrews_squeezer]=0.03)
factors=(0 0.3 1 2 3 5 10 30 100)
tolerances=1e-5,3e-6,1e-6,3e-7,1e-7,3e-8,1e-8,3e-9,1e-9

# Runs an awk program on the rows of a CSV, with of("name") for a cell.
rows() {
  awk -F, "${@:2}" 'function of(name) { return $column[name] }
    NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }'"$1"
}

compare_forms() {
  printf '\n%s, until %s, at tolerance 1e-8\n\n' "$1" "${until[$1]}"
  echo "| Form | Steps | Residuals | Jacobians | Drift | Rate drift | Error | Energy error |"
  echo "|---|---|---|---|---|---|---|---|"
  "$cdae" drift "$1" --until "${until[$1]}" | rows '{
    printf "| %s | %d | %d | %d | %.0e | %.0e | ", of("form"), of("steps"), of("residuals"), of("jacobians"),
           of("drift"), of("rate_drift")
    if (of("ok")) printf "%.0e | %.0e |\n", of("error"), of("energy_error"); else print "failed | |"
  }'
}

# One tolerance is noisy, since errors may cancel, so each figure is a geometric mean over models and tolerances.
# A run is set against the same run with no feedback.
# shellcheck disable=SC2016 # the dollars are awk's
study_gains() { # form solver
  for model in "${models[@]}"; do
    rate=$("$cdae" drift "$model" --until 0 --forms baumgarte --json | sed -n 's/.*"natural_rate": \([^,]*\).*/\1/p')
    gains=()
    for factor in "${factors[@]}"; do
      gains+=(--baumgarte "$(awk -v f="$factor" -v r="$rate" 'BEGIN { print f * r "," f * r }')")
    done
    end=$(awk -v t="${until[$model]}" 'BEGIN { print (t > 20 ? 20 : t) }')
    "$cdae" drift "$model" --until "$end" --forms "$1" --solver "$2" --tol "$tolerances" "${gains[@]}" --quiet
  done | rows '$1 != "form" {
    gain = row++ % count
    if (!of("ok")) { failed[gain]++; next }
    runs[gain]++
    sums["drift", gain] += log(of("drift")); sums["error", gain] += log(of("error"))
    sums["residuals", gain] += log(of("residuals"))
  }
  END {
    split("drift error residuals", names, " ")
    for (k = 1; k <= 3; k++) {
      if (k == 1 && label ~ /projected/) continue
      printf "| %s | %s |", label, names[k]
      for (gain = 0; gain < count; gain++)
        if (failed[gain]) printf " %d failed |", failed[gain]
        else printf " %#.3g |", exp(sums[names[k], gain] / runs[gain] - sums[names[k], 0] / runs[0])
      print ""
    }
  }' -v count="${#factors[@]}" -v label="$1, $2"
}

for model in "${models[@]}"; do compare_forms "$model"; done

printf '\nGains, as ratios to no feedback\n\n| Gain over the natural rate | |'
printf ' %s |' "${factors[@]}"
printf '\n|---|---|'
printf -- '---|%.0s' "${factors[@]}"
echo
for form in baumgarte baumgarte-projected; do
  for solver in ida rk; do study_gains "$form" "$solver"; done
done
