#!/bin/sh
# The two steps of muster-check.service, which works in the folder that holds its state.
# Usage: nightly run COMMAND...
#        nightly publish          with systemd's EXIT_CODE and EXIT_STATUS
set -eu

run() {
    rm -f tonight.json tonight.metrics
    # A link to a baseline that has gone is an error, and not a first night.
    if [ -e baseline.json ] || [ -L baseline.json ]; then
        set -- "$@" --baseline baseline.json
    else
        echo "There is no $PWD/baseline.json yet, so tonight is compared with nothing."
    fi
    exec "$@" --json tonight.json --prometheus tonight.metrics
}

gauge() {
    printf '# HELP %s %s\n# TYPE %s gauge\n%s %s\n' "$1" "$3" "$1" "$1" "$2"
}

# Last night's figures go whether or not there are new ones. node_exporter reads only *.prom.
publish_metrics() {
    metrics=${MUSTER_CHECK_METRICS:-check.prom}
    {
        [ ! -e tonight.metrics ] || cat tonight.metrics
        gauge muster_nightly_exit_code "$code" "The check's exit code; 255 if it gave none."
        gauge muster_nightly_timestamp_seconds "$(date +%s)" "When it was last tried."
    } >"$metrics.new" && chmod 644 "$metrics.new" && mv -f "$metrics.new" "$metrics"
}

count_hosts() {
    sed -n "s/^muster_hosts{.*health=\"$1\"} //p" tonight.metrics
}

# A night on which most hosts were busy passes, but says little about the cluster.
take_baseline() {
    if [ -e baseline.json ] || [ -L baseline.json ]; then
        return
    elif [ "$code" -eq 0 ] && [ "$(count_hosts good)" -gt "$(count_hosts skipped)" ]; then
        ln tonight.json baseline.json
        echo "Tonight's record is now the baseline."
    else
        echo "Tonight is not the baseline: that takes a check that passes, on most of the hosts."
    fi
}

keep_record() {
    record=records/check-$(date -u +%Y%m%dT%H%M%SZ).json
    mkdir -p records
    mv -f tonight.json "$record"
    ln -sf "$record" latest.json
    find records/ -name 'check-*.json' -mtime "+${MUSTER_CHECK_KEEP_DAYS:-90}" -delete
}

publish() {
    code=255 failed=0
    [ "${EXIT_CODE:-}" != exited ] || code=$EXIT_STATUS
    publish_metrics || failed=1
    rm -f latest.json
    if [ -e tonight.json ]; then
        take_baseline
        keep_record
    fi
    rm -f tonight.metrics
    return "$failed"
}

case ${1:-} in
run) shift && run "$@" ;;
publish) publish ;;
*) echo "usage: nightly run COMMAND... | nightly publish" >&2 && exit 2 ;;
esac
