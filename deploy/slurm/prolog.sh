#!/bin/bash
# A Slurm Prolog that checks this node's GPUs before a job gets them, and drains the node, with the
# reason, if it is bad. Whatever else happens, the job goes on. See docs/schedulers.md.
set -u

# Slurm gives a prolog no PATH, and only the job's own GPUs.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
unset CUDA_VISIBLE_DEVICES

# This file may set MUSTER_OPTIONS, such as "--expect-gpus 8 --peak auto", PATH and LD_LIBRARY_PATH.
set -a
# shellcheck source=/dev/null
[ ! -e /etc/default/muster-prolog ] || . /etc/default/muster-prolog
set +a
read -ra options <<<"${MUSTER_OPTIONS:-}"

[ -n "${SLURM_JOB_GPUS:-}" ] || exit 0

# Jobs that start together wait for one another's checks, which would otherwise share the GPUs.
state=/run/muster-prolog
mkdir -p $state && exec 9>$state/lock && flock -w 160 9 || exit 0

# A hang takes two timeouts to become a verdict, and the deadline must leave room for both.
rm -f $state/bad
muster check --local --backend nccl --skip-busy --deadline 150 --setup-timeout 60 \
    --bad $state/bad "${options[@]}" >$state/log 2>&1 9>&-
status=$?
verdict=$(tail -n 1 $state/log)
[ $status -eq 0 ] || logger -t muster-prolog "job $SLURM_JOB_ID: exit $status: $verdict"

# Exit 1 also covers a node that could not be judged, which is no reason to drain it.
[ $status -eq 1 ] && grep -q '^[^#]' $state/bad || exit 0
scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="$verdict"
exit 1
