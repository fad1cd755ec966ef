#!/usr/bin/env bash
# usage: fetch-jvm.sh GROUP...
# Fills build/jvm-deps/GROUP with Gradle, or with the jars of a profile in packages/maven.xml.
# The group r8 needs Google's Maven repository, or a mirror of it, in Maven's settings.
set -euo pipefail
cd "$(dirname "$0")/.."

pom=tools/packages/maven.xml
gradle_version=9.3.1

for group in "$@"; do
  folder=$PWD/build/jvm-deps/$group
  if [ "$group" = gradle ]; then
    [ -x "$folder/bin/gradle" ] || micromamba create --quiet --yes --no-deps --prefix "$folder" \
      --channel conda-forge "gradle=$gradle_version" >&2
  elif ! cmp -s "$pom" "$folder/fetched.xml"; then
    rm -rf "$folder"
    mvn --quiet --batch-mode --file "$pom" --activate-profiles "$group" \
      org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
      -Dmdep.stripVersion -DoutputDirectory="$folder" -DmarkersDirectory="$folder" >&2
    cp "$pom" "$folder/fetched.xml"
  fi
done
