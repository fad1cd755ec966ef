#!/usr/bin/env bash
# The player janks, its package goes over TLS to a field server on this machine, and the incident is
# on the dashboard. On a terminal the server then stays up. Run `./dev build` first.
# usage: field-demo.sh FOLDER, which is made for the server's and the device's data.
set -euo pipefail
example=$(dirname "$(realpath "$0")")
PATH=$example/../../build:$PATH
# Keep to this folder and this server, whatever proxy or tracing service the machine has.
export no_proxy=127.0.0.1 VIVACE_SYSTEM=0
mkdir "${1:?usage: field-demo.sh FOLDER}"
cd "$1"

fail() {
  echo "field-demo: $1" >&2
  exit 1
}

# eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    if ((SECONDS > deadline)) || ! kill -0 "$server"; then return 1; fi
    sleep 0.1
  done
}

# get PATH
get() {
  curl --silent --show-error --fail --header @read-header "$url$1"
}

is_judged() {
  get "/v1/packages/$1?app=com.example.app" >incident.json || fail "the server lacks the package"
  [ "$(jq -r .package.status incident.json)" != pending ]
}

start_server() {
  vivace server run --data server --listen 127.0.0.1:0 >server.log &
  server=$!
  trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT
  eventually grep -qs '^listening' server.log || fail "the server did not start"
  url=$(awk '/^listening/ { print $3 }' server.log)
  read_token=$(awk '$1 == "read" { print $2 }' server.log)
  echo "Authorization: Bearer $read_token" >read-header
  awk '$1 == "upload" { print $2 }' server.log >token
}

# The example's policy, with the server. A real one would wait for Wi-Fi and a fit battery.
write_policy() {
  cp "$example/jank.pbtxt" .
  jq --argjson server "$(sed -n 's/^ *"server": //p' server.log)" '
    {min_battery_percent: 0, max_temperature_c: 100} as $any_state
    | . + $any_state + {folder: "device", $server, upload_policy: ($any_state + {network: "any"})}
  ' "$example/field.json" >policy.json
}

umask 077
start_server
write_policy

printf '== The player janks, and captures a package\n\n'
field-player 60 policy.json

printf '\n== The device uploads it\n\n'
vivace field upload -p policy.json | tee upload.log
id=$(awk -F '[ :]' '$1 == "sent" { print $2; exit }' upload.log)
[ -n "$id" ] || fail "no package was sent"

printf '\n== The server judges it\n\n'
eventually is_judged "$id" || fail "the package was not judged"
jq -e .package.incident incident.json >/dev/null || fail "$(jq -r .package.error incident.json)"
jq -r '.package.incident as $it
  | "\($it.cause.title), in a frame of \($it.duration_ns / 1e6 | round) ms; \($it.evidence) evidence"
' incident.json
get "/v1/packages?app=com.example.app" | grep "$id" >/dev/null || fail "the incident is not listed"
get / >/dev/null || fail "there is no dashboard"

printf '\n  dashboard  %s\n  incident   %s\n  token      %s\n\n' \
  "$url" "$url/?view=incident&id=$id" "$read_token"
if [ -t 0 ] && [ -z "${VIVACE_CI:-}" ]; then
  read -rp "Press Enter to stop the server. "
else
  echo "The server stops now. To look, run: vivace server run --data $PWD/server --listen ${url#*//}"
fi
