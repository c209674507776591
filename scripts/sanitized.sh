#!/bin/bash
# Runs a command, and fails if any process under it made a sanitizer report. An exit status is not
# enough: tests kill agents and expect workers to fail.
# Usage: sanitized.sh COMMAND...
set -euo pipefail

reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
chmod 1777 "$reports" # some tests change user

# Leaks inside the real NCCL are not ours; the last dot keeps the stand-in's file from matching.
# CUDA maps memory in ASan's shadow gap. gcc's UBSan writes only its summary line to log_path.
echo 'leak:libnccl.so.2.' >"$reports/suppressions"
export ASAN_OPTIONS="log_path=$reports/report:protect_shadow_gap=0"
export LSAN_OPTIONS="suppressions=$reports/suppressions:print_suppressions=0"
export UBSAN_OPTIONS="log_path=$reports/report:print_summary=1:print_stacktrace=1"

status=0
"$@" || status=$?
if grep -qs SUMMARY "$reports"/report.*; then
    tail -v -n +1 "$reports"/report.*
    echo "FAILED: the sanitizers made the reports above" >&2
    exit 1
fi
exit "$status"
