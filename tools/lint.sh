#!/usr/bin/env bash
# Run by `./dev lint [--fix] [FILE...]`. With no file it checks every one that git does not ignore.
set -euo pipefail

fix=false
if [ "${1:-}" = --fix ]; then
  fix=true
  shift
fi
mapfile -t all_files < <(git ls-files --cached --others --exclude-standard -- "$@")

# on PATTERN COMMAND...: runs the command on the files whose paths match, if there are any.
on() {
  local file matching=()
  for file in "${all_files[@]}"; do
    if [[ -f $file && $file =~ $1 ]]; then matching+=("$file"); fi
  done
  [ ${#matching[@]} = 0 ] || "${@:2}" "${matching[@]}"
}

tidy() {
  printf '%s\0' "$@" | xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build/lint 2>&1 |
    sed -e '/ generated\.$/d' -e '/ Processing file /d'
}

java_format() {
  tools/fetch-jvm.sh format
  java -XX:TieredStopAtLevel=1 -jar build/jvm-deps/format/google-java-format-all-deps.jar "$@"
}

prettier() {
  tools/js/run.sh prettier --log-level warn --print-width 100 "$@"
}

# Types reach across files, so all are checked if any is.
type_check_js() {
  tools/js/run.sh tsc --project tools/js
}

if $fix; then
  on '\.(js|ts|css)$' prettier --write
  on '\.java$' java_format --replace
  on '\.(c|h|cc)$' clang-format -i
  on '\.py$' ruff check --quiet --fix
  on '\.py$' ruff format --quiet
fi
on '\.(c|h|cc)$' clang-format --dry-run --Werror
on '\.py$' ruff format --quiet --check
on '\.py$' ruff check --quiet
on '^(bench|tools|python|examples)/.*\.py$' mypy --no-error-summary
on '^(dev|\.ci/run|.*\.sh)$' shellcheck --external-sources
on '\.java$' java_format --dry-run --set-exit-if-changed
on '\.java$' checkstyle -c tools/checkstyle.xml | sed -e '/^Starting audit/d' -e '/^Audit done/d'
on '\.(js|ts|css)$' prettier --check
on '\.js$' tools/js/run.sh eslint --config build/js/eslint.config.js --max-warnings 0
on '^src/.*\.(js|ts)$' type_check_js
on '\.c$' tidy
echo "lint: clean"
