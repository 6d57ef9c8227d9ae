#!/usr/bin/env bash
# Run a command beside a one-node SLURM. It has its own network (loopback alone), mounts and
# processes, so the machine's own settings are untouched and the daemons end with the command.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, the resolver finds no IPv4 address
hostname localhost
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /etc/slurm
mkdir -p /run/munge /run/slurm/{state,spool}

echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=12000
PartitionName=main Nodes=ALL Default=YES
CONF

mungekey --keyfile=/run/munge/key
munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
slurmctld
slurmd
timeout 30 sh -c 'until sinfo --noheader | grep -q idle; do sleep 0.5; done'
"$@"
