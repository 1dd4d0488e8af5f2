#!/usr/bin/env bash
# Runs fuzzers one after the other, all of them unless some are named. `make fuzz` builds BUILD_DIR and runs it.
#   run.sh BUILD_DIR SECONDS [TARGET...]
# An input that fails is left in BUILD_DIR. Once it is mended, add it to fuzz/corpus/TARGET, where the tests replay it.
set -euo pipefail
build=$1 seconds=$2
shift 2
corpus=$(dirname "$0")/corpus
(($# > 0)) || set -- "$corpus"/*

for path in "$@"; do
  name=$(basename "$path")
  mkdir -p "$build/corpus/$name"
  echo "== $name"
  FUZZ_TARGET=$name "$build/fuzz/stowage_fuzz" -max_total_time="$seconds" -timeout=10 -verbosity=0 -print_final_stats=1 \
    -print_funcs=0 -artifact_prefix="$build/$name-" "$build/corpus/$name" "$corpus/$name"
done
