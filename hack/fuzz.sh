#!/usr/bin/env bash
# Runs every fuzz target for the given time, one after another.
set -euo pipefail
cd "$(dirname "$0")/.."

# Shrinking is off: a cached result covers other code, so it would take nearly all the time.
grep -r --include='*_test.go' -oE '^func Fuzz\w+' . | while IFS=: read -r file declaration; do
  go test "$(dirname "$file")" -run '^$' -fuzz "^${declaration#func }\$" -fuzztime "$1" -fuzzminimizetime 0
done
