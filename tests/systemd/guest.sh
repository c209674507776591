#!/bin/bash
# Runs as root in the virtual machine: the life of a host, from enrolment to removal. Each test
# starts where the one before it ended.
set -uo pipefail
cd /root || exit

property() {
    systemctl show --value -p "$1" muster-agent
}

# Emulation is slow, so the limit is generous.
eventually() {
    local limit=$((SECONDS + 90))
    until "$@"; do
        [ "$SECONDS" -lt "$limit" ] || return 1
        sleep 0.3
    done
}

journal_has() {
    journalctl --sync
    [ "$(journalctl -q -u muster-agent -o cat | grep -cE "$1")" -ge "${2:-1}" ]
}

is_replaced() {
    [ "$(property SubState)" = running ] && [ "$(property MainPID)" != "$1" ]
}

no_workers() {
    ! pgrep -x muster-worker
}

exits_with() {
    local status=0
    "${@:2}" || status=$?
    [ "$status" -eq "$1" ]
}

run() {
    muster -H 127.0.0.1 --key "${key:-key}" --host-timeout 60 --backend "${backend:-cpu}" \
        -np 2 all_reduce -b 8 "$@"
}

short_run() {
    run -e 64K -f 8 -n 2 -w 1 --json record.json && grep -q '"status": *"passed"' record.json
}

# Leaves the coordinator's process id in $endless once rows are coming.
start_endless_run() {
    rm -f endless.out
    run -e 8 -i 0 -N 0 >endless.out 2>&1 &
    endless=$!
    eventually grep -qsE '^ +8 +2 +float' endless.out
}

test_install_starts_nothing() {
    dpkg -i /mnt/muster.deb
    id muster
    [ "$(property UnitFileState)/$(property ActiveState)" = disabled/inactive ]
    [ "$(systemctl is-enabled muster-check.timer)" = disabled ]
}

test_missing_or_exposed_key_is_refused() {
    exits_with 1 systemctl start muster-agent
    [ "$(property ExecMainStatus)" = 2 ]
    eventually journal_has /etc/muster/key
    muster keygen key
    install -m 644 key /etc/muster/key
    exits_with 1 systemctl start muster-agent
    [ "$(property ExecMainStatus)/$(property ActiveState)" = 2/failed ]
}

test_enrolment_and_a_run() {
    install -m 600 key /etc/muster/key
    systemctl enable --now muster-agent
    short_run
    eventually journal_has 'listening on .*:29700'
    eventually journal_has 'run of [0-9.]+ s'
}

test_the_agent_reports_a_serial_number_that_only_root_can_read() {
    [ "$(stat -c %a /sys/class/dmi/id/product_serial)" = 400 ]
    grep '"serial": "GUEST-7"' record.json
}

test_wrong_key_is_refused_and_logged() {
    muster keygen next-key
    key=next-key exits_with 3 run -e 8
    eventually journal_has 'refused.*127\.0\.0\.1|127\.0\.0\.1.*refused'
}

test_workers_are_confined_and_die_with_a_killed_agent() {
    start_endless_run
    worker=$(pgrep -n -x muster-worker)
    [ "$(ps -o user= -p "$worker")" = muster ]
    grep -E '^NoNewPrivs:\s+1' "/proc/$worker/status"
    grep -E '^Max locked memory +unlimited' "/proc/$worker/limits"
    [[ $(nsenter -m -t "$worker" touch /etc/written 2>&1) == *"Read-only file system" ]]

    agent=$(property MainPID)
    kill -9 "$agent"
    exits_with 3 wait "$endless"
    eventually is_replaced "$agent"
    no_workers
    short_run
}

test_stop_in_mid_run() {
    start_endless_run
    systemctl stop muster-agent
    no_workers
    [ "$(property Result)/$(property ExecMainStatus)" = success/0 ]
    exits_with 3 wait "$endless"
    grep 127.0.0.1 endless.out
    systemctl start muster-agent
}

test_reload_takes_a_new_key() {
    agent=$(property MainPID)
    install -m 600 next-key /etc/muster/key
    systemctl reload muster-agent
    key=next-key eventually short_run
    exits_with 3 run -e 8
    [ "$(property MainPID)" = "$agent" ]
    mv next-key key
}

test_watchdog_spares_a_live_agent_and_replaces_a_stuck_one() {
    mkdir /run/systemd/system/muster-agent.service.d
    printf '[Service]\nWatchdogSec=6\n' >/run/systemd/system/muster-agent.service.d/quick.conf
    systemctl daemon-reload
    systemctl restart muster-agent
    agent=$(property MainPID)
    sleep 10
    [ "$(property MainPID)" = "$agent" ]

    kill -STOP "$agent"
    eventually is_replaced "$agent"
    journal_has 'Watchdog timeout'
    rm -r /run/systemd/system/muster-agent.service.d
}

test_upgrade_restarts_the_agent_and_keeps_its_settings() {
    agent=$(property MainPID)
    echo 'MUSTER_AGENT_OPTIONS="--listen 127.0.0.1 --name guest"' >>/etc/default/muster-agent
    echo 'LD_LIBRARY_PATH=/mnt/standin' >>/etc/default/muster-agent
    dpkg -i /mnt/muster.deb
    is_replaced "$agent"
    eventually journal_has 'listening on 127\.0\.0\.1:29700'
    short_run
}

test_nccl_backend_on_the_stand_ins() {
    [ -d /mnt/standin ] || return 77
    backend=nccl short_run
    grep -q 'Stand-in GPU' record.json
}

nightly_options() {
    echo "MUSTER_CHECK_OPTIONS='--size 64K --tolerance 90 --host-timeout 60 $1'" \
        >>/etc/default/muster-check
}

# As node_exporter's user would read it.
metrics_have() {
    setpriv --reuid nobody --regid nogroup --clear-groups grep -E "$1" /var/lib/muster/check.prom
}

test_nightly_check_takes_a_baseline_and_then_uses_it() {
    [ -d /mnt/standin ] || return 77
    nightly_options '-H 127.0.0.1'
    systemctl start muster-check
    cmp /var/lib/muster/{baseline,latest}.json
    [ "$(stat -c %U /var/lib/muster/baseline.json)" = muster ]

    # With no hosts, the workers run inside this unit's own confinement.
    nightly_options ''
    echo 'LD_LIBRARY_PATH=/mnt/standin' >>/etc/default/muster-check
    systemctl start muster-check
    metrics_have '^muster_nightly_exit_code 0'
    metrics_have '^muster_baseline_outcome.*"passed"} 1'
}

test_timer_starts_a_check_whose_failure_to_start_shows() {
    nightly_options '--hostfile /missing'
    mkdir /run/systemd/system/muster-check.timer.d
    printf '[Timer]\nOnActiveSec=1\nAccuracySec=1\nRandomizedDelaySec=0\n' \
        >/run/systemd/system/muster-check.timer.d/soon.conf
    systemctl enable --now muster-check.timer
    eventually systemctl is-failed muster-check
    metrics_have '^muster_nightly_exit_code 2'
    exits_with 1 metrics_have '^muster_(run|host)'
}

test_purge_stops_the_agent_and_keeps_the_key() {
    dpkg --purge muster
    exits_with 1 pgrep -x muster-agent
    [ ! -L /etc/systemd/system/multi-user.target.wants/muster-agent.service ]
    [ ! -L /etc/systemd/system/timers.target.wants/muster-check.timer ]
    cmp key /etc/muster/key
}

passed=0 skipped=0
mapfile -t tests < <(grep -o '^test_[a-z_]*' "$0")
for test in "${tests[@]}"; do
    (
        set -ex
        "$test"
    ) >test.log 2>&1
    case $? in
    0) echo "ok      $test" && passed=$((passed + 1)) ;;
    77) echo "SKIPPED $test" && skipped=$((skipped + 1)) ;;
    *)
        echo "FAILED  $test"
        tail -n 40 test.log endless.out
        journalctl -q --no-pager -u muster-agent -u muster-check -n 60
        echo "$passed passed, 1 failed, $skipped skipped"
        exit 1
        ;;
    esac
done
journalctl -q --no-pager -u muster-agent -o cat >/dev/ttyS0
echo "$passed passed, 0 failed, $skipped skipped"
