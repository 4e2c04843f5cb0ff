#!/bin/bash
# Our text, CSV, JSON and number code beside the libraries that could replace it. Run it from the top folder.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

if ! printf '#include <%s>\n' csv.h jansson.h uchardet/uchardet.h unicode/ucsdet.h | cc -E - &>/dev/null; then
  echo "skipped: this needs libcsv-dev, libjansson-dev, libuchardet-dev and libicu-dev"
  exit 0
fi
cc -O3 -D_GNU_SOURCE -Iinclude -Ilib bench/peers/plumbing.c lib/base/{csv_cell,decode,number,pool,text,trap}.c \
  lib/report/json.c -lutf8proc -lcsv -ljansson -luchardet -licui18n -lm -o "$folder/plumbing"
"$folder/plumbing"
