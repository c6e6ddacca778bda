#!/usr/bin/env bash
# SLURM's commands, by the name of the link to this file. They run no job. The folder `cluster` has
# the `fates` of the submissions, one a line, and gets each one's arguments in `submitted`.
set -euo pipefail
touch cluster/submitted cluster/states cluster/queue
case $(basename "$0") in
sbatch)
    echo "$*" >>cluster/submitted
    number=$(wc -l <cluster/submitted)
    fate=$(sed -n "${number}p" cluster/fates)
    if [ -z "$fate" ]; then
        echo "sbatch: error: QOSMaxWallDurationPerJobLimit" >&2
        echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2
        exit 1
    fi
    echo "$number|${fate% and requeued}" >>cluster/states
    [[ $fate != *requeued ]] || echo "$number|PENDING" >cluster/queue
    echo "$number"
    ;;
sacct)
    if [ -e cluster/no-accounting ]; then
        echo "Slurm accounting storage is disabled" >&2
        exit 1
    fi
    [[ $* != *--name* ]] || cat cluster/states
    ;;
squeue)
    [[ $* != *--states=all* ]] || exec cat cluster/states
    # A requeued job is seen in the queue once, and then runs out of memory.
    cat cluster/queue
    [ ! -s cluster/queue ] || sed -i '$s/|.*/|OUT_OF_MEMORY/' cluster/states
    : >cluster/queue
    ;;
sacctmgr) echo my_project ;;
scontrol) echo "MinJobAge = 300 sec" ;;
esac
