#!/usr/bin/env bash
# Run by `./dev fuzz [SECONDS [TARGET...]]`. The corpus in build/fuzz/corpus grows from run to run,
# and an input that breaks a target is left in build/fuzz.
set -euo pipefail

seconds=${1:-600}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(basename -s _fuzzer.c tests/fuzz/*_fuzzer.c)

for target in "${targets[@]}"; do
  corpus=build/fuzz/corpus/$target
  cmake --build build/fuzz --target "$target-fuzzer" >&2
  python -B tests/support/fuzz_seeds.py "$target" "$corpus"
  "build/fuzz/fuzzers/$target" "$corpus" -max_total_time="$seconds" -max_len=16384 -timeout=30 \
    -artifact_prefix="build/fuzz/$target-"
done
