#!/usr/bin/env bash
# usage: run.sh PROGRAM [ARGUMENT...]
# Runs a tool of package.json from the project's root, after installing them all in build/js.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/install.sh

# Other builds of Node.js bring their own npm, and conflict with Debian's.
command -v npm >/dev/null || install_for node
if ! cmp -s tools/js/package-lock.json build/js/installed.json; then
  mkdir -p build/js
  cp tools/js/package{,-lock}.json build/js
  npm ci --prefix build/js --silent --no-audit --no-fund --ignore-scripts >&2
  cp tools/js/package-lock.json build/js/installed.json
fi
# It has to be beside the packages that it imports.
cp tools/js/eslint.config.js build/js
exec "build/js/node_modules/.bin/$1" "${@:2}"
