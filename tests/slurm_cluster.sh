#!/usr/bin/env bash
# A one-node SLURM cluster with two dummy GPUs, in the folder $1. test_slurm.py runs this inside
# new network, mount, process and host-name namespaces, so it touches no real cluster.
set -euo pipefail
[ $$ = 1 ] || { echo "Run this as the first process of its own namespaces." >&2; exit 1; }
state=$1

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # or name resolution finds no configured address
mount -t tmpfs tmpfs /etc/slurm   # the executor plugin drops SLURM_CONF
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge "$state/controller" "$state/node"
head -c 1024 /dev/urandom >/run/munge/key
chmod 600 /run/munge/key
munged --force --key-file /run/munge/key --log-file "$state/munge.log" \
    --seed-file /run/munge/seed --pid-file /run/munge/pid

mknod /run/gpu0 c 1 3
mknod /run/gpu1 c 1 3
echo "Name=gpu Type=a100-80gb File=/run/gpu[0-1]" >/etc/slurm/gres.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=3600
KillWait=2
GresTypes=gpu
NodeName=localhost CPUs=4 RealMemory=64000 Gres=gpu:a100-80gb:2
PartitionName=other Nodes=localhost Default=YES
PartitionName=plain Nodes=localhost
PartitionName=accelerated Nodes=localhost
CONF
slurmctld
slurmd
until sinfo --noheader --format=%T | grep -qx idle; do sleep 0.2; done
echo ready
sleep infinity &
wait
