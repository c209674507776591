#!/bin/sh
# Ends every install and upgrade: makes the user, and restarts an agent that is running, since it
# must not start workers of another release. It starts no agent, because a new host has no key yet.
set -e

if command -v systemd-sysusers >/dev/null; then
    systemd-sysusers muster.conf
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl try-restart muster-agent.service ||
        echo "muster-agent did not start again: see journalctl -u muster-agent" >&2
fi
