#!/bin/sh
# Takes SSH's place for the MPI launchers: runs a command on a test host, under a name of its own.
# Host 198.18.0.N is the namespace $PERF_NAMESPACES-(N - 1).
# Usage: enter.sh [-OPTION]... ADDRESS COMMAND...
while [ "${1#-}" != "$1" ]; do shift; done
host=$((${1##*.} - 1))
shift
exec ip netns exec "$PERF_NAMESPACES-$host" unshare --uts sh -c "hostname host$host; $*"
