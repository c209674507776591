"""A real Slurm cluster of four nodes with eight GPUs each. Its configuration, state, key and
sockets are in the test's folder, and its daemons in namespaces that end with the test."""
import os
import re
import shutil
import stat
import time

from harness import BIN, ROOT, wait_until
from machines import Machine, introduce, standin_gpus

NODES = ["gpu08", "gpu09", "gpu10", "gpu11"]
SCRIPTS = ROOT / "deploy" / "slurm"

# KillOnBadExit and WaitTime are set as at sites where the sbatch script must override them.
CONFIG = """\
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmdLogFile={folder}/slurmd-%n.log
SlurmctldLogFile={folder}/slurmctld.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={folder}/task-prolog
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=60
KillOnBadExit=1
WaitTime=1
GresTypes=gpu
NodeName=gpu[08-11] CPUs=8 RealMemory=1000 Gres=gpu:8
PartitionName=all Nodes=ALL Default=YES
"""


def is_installed():
    return all(shutil.which(name) for name in ("slurmctld", "slurmd", "sbatch", "munged"))


class Cluster:
    def __init__(self, lab, network):
        self.folder = lab.folder
        self.head = Machine(lab, network, None, "head")
        self.nodes = {name: Machine(lab, network, i, name) for i, name in enumerate(NODES)}
        self.machines = [self.head] + list(self.nodes.values())
        self.env = {"SLURM_CONF": str(self.folder / "slurm.conf"),
                    "PATH": "%s:%s" % (BIN, os.environ["PATH"])}
        introduce(self.machines)
        for name in NODES:
            self.equip(name)

    def equip(self, name, options="", **knobs):
        """Sets a node's stand-in GPUs, for its jobs and for the prolog."""
        env = dict(standin_gpus(name, 8), **knobs)
        (self.folder / (name + ".env")).write_text(
            "".join("export %s=%s\n" % pair for pair in env.items()))
        env.update(PATH=self.env["PATH"], MUSTER_OPTIONS=options)
        defaults = self.nodes[name].etc / "default"
        defaults.mkdir(exist_ok=True)
        (defaults / "muster-prolog").write_text("".join("%s='%s'\n" % pair for pair in env.items()))

    def start(self, setting=""):
        folder = self.folder
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder) + setting + "\n")
        (folder / "gres.conf").write_text("Name=gpu File=%s/nvidia[0-7] Flags=nvidia_gpu_env\n"
                                          % folder)
        # Left to detect the version, slurmd insists on cgroups that it will not use.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        for i in range(8):
            os.mknod(str(folder / ("nvidia%d" % i)), stat.S_IFCHR, os.stat("/dev/null").st_rdev)
        (folder / "task-prolog").write_text("#!/bin/sh\ncat %s/$SLURMD_NODENAME.env\n" % folder)
        (folder / "task-prolog").chmod(0o755)
        self.head.start("munged", "--foreground", "--force", "--socket", folder / "munge",
                        "--key-file", self.head.lab.key, "--pid-file", folder / "munge.pid",
                        "--seed-file", folder / "munge.seed"
                        ).wait_for((folder / "munge").exists, "munged's socket")
        self.head.start("slurmctld", "-D", env=self.env)
        daemons = [node.start("slurmd", "-D", env=self.env) for node in self.nodes.values()]
        daemons[0].wait_for(lambda: self.ask("sinfo", "-hNo", "%t") == "idle\n" * len(NODES),
                            "idle nodes")
        return self

    def run(self, *argv):
        return self.head.start(*argv, env=self.env).wait()

    def ask(self, *argv):
        """For polling, which would otherwise keep a core from the daemons."""
        time.sleep(0.3)
        return self.run(*argv).stdout

    def submit(self, *argv):
        return self.run("sbatch", "--parsable", *argv).expect(0).stdout.strip()

    def show(self, job, key):
        return re.search(r"\b%s=(\S+)" % key, self.ask("scontrol", "show", "job", job)).group(1)

    def output(self, job):
        path = self.folder / ("slurm-%s.out" % job)
        return path.read_text() if path.exists() else ""

    def finish(self, job):
        """The job's exit code and signal, as in 1:0."""
        wait_until(lambda: self.show(job, "JobState") in ("COMPLETED", "FAILED", "CANCELLED"),
                   "the job's end")
        return self.show(job, "ExitCode")

    def drained(self):
        """The reasons, by node."""
        lines = self.ask("sinfo", "-hN", "-o", "%N %E").splitlines()
        assert len(lines) == len(NODES)
        return dict(line.split(" ", 1) for line in lines if not line.endswith(" none"))

    def close(self):
        for machine in self.machines:
            machine.close()
