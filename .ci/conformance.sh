#!/usr/bin/env bash
# Runs the conformance suite at the given path. Exactly the cases below must fail: their expected
# answers are Perfetto's, and it misreads those files (docs/formats.md, "Where they differ").
set -euo pipefail

misread='json/chrome-flows.json:flows
small/regex_pattern_no_gap_after_irq_flags.txt:slices
small/regex_pattern_no_gap_after_irq_flags.txt:threads
text/pixel6a-as-systrace.txt.zip:threads'

output=$("$1" build/vivace) || true
grep '^conformance: ' <<<"$output"
diff <(echo "$misread") <(sed -n 's/^FAIL \([^ ]*\): .*/\1/p' <<<"$output" | LC_ALL=C sort)
