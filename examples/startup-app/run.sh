#!/usr/bin/env bash
# Compiles the app, records its startup under the agent, and analyzes the trace. Run `./dev build`
# first. usage: run.sh [FOLDER], where the classes and startup.pftrace go.
set -euo pipefail
example=$(dirname "$(realpath "$0")")
build=$example/../../build
output=${1:-$build/startup-app}

javac -d "$output" "$example"/com/example/startup/*.java
"$build/vivace" record -o "$output/startup.pftrace" -- \
  java -javaagent:"$build/jvm/vivace-agent.jar"=include=com.example \
  -cp "$output" com.example.startup.App
"$build/vivace" analyze "$output/startup.pftrace"
