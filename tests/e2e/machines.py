"""Runs a program as if on a machine or in a container of its own: as PID 1, with a host name, and
an /etc, /run and /dev/shm that nothing else sees. Names resolve from its /etc/hosts alone."""
import os
import re
import shlex
import signal

from harness import STANDINS, children


def standin_gpus(machine, count):
    """Small ones, so that a sweep to 8 GiB is cut short."""
    return {"LD_LIBRARY_PATH": str(STANDINS), "STANDIN_DEVICES": str(count),
            "STANDIN_MEMORY_MIB": "8", "NCCL_HOSTID": machine, "NCCL_SOCKET_IFNAME": "en"}


def ranks_hosts(table):
    return re.findall(r"^#  Rank.* on +(\S+) device", table, re.M)


def introduce(machines):
    for machine in machines:
        for other in machines:
            machine.learn(other.name, other.address)


class Machine:
    def __init__(self, lab, network, host, name):
        """`host` is the netns.Network's, or None for the place beside its bridges."""
        self.lab, self.name, self.inside = lab, name, network.inside(host)
        self.address = "198.18.0.254" if host is None else network.address(host)
        self.folder = lab.folder / ("%s-%d" % (name, len(list(lab.folder.iterdir()))))
        self.etc = self.folder / "etc"
        self.etc.mkdir(parents=True)
        (self.etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (self.etc / "hosts").write_text("127.0.0.1 localhost\n%s %s\n" % (self.address, name))
        self.shm = "64m"
        self.mounts = {}  # a path under /etc: the folder to show there
        self.programs = []

    def learn(self, name, address):
        """Also while its programs run."""
        with (self.etc / "hosts").open("a") as hosts:
            hosts.write("%s %s\n" % (address, name))

    def start(self, *argv, env=None):
        steps = [["hostname", self.name],
                 ["mount", "-t", "overlay", "-o", "lowerdir=%s:/etc" % self.etc, "none", "/etc"],
                 ["mount", "--bind", self.etc / "hosts", "/etc/hosts"],
                 ["mount", "-t", "tmpfs", "none", "/run"],
                 ["mount", "-t", "tmpfs", "-o", "size=" + self.shm, "none", "/dev/shm"]]
        for path, folder in self.mounts.items():
            (self.etc / os.path.relpath(path, "/etc")).mkdir(parents=True, exist_ok=True)
            steps.append(["mount", "--bind", "-o", "ro", folder, path])
        script = "".join(" ".join(shlex.quote(str(word)) for word in step) + " && "
                         for step in steps) + 'exec "$@"'
        self.programs.append(self.lab.program(
            *self.inside, "unshare", "--uts", "--ipc", "--pid", "--fork", "--kill-child",
            "--mount-proc", "sh", "-c", script, "sh", *argv, env=env))
        return self.programs[-1]

    def signal(self, number):
        """To each PID 1, from outside, as a container runtime does."""
        for program in self.programs:
            for pid in children(program.pid) if program.code is None else []:
                os.kill(pid, number)

    def close(self):
        self.signal(signal.SIGKILL)
        for program in self.programs:
            program.process.kill()
            program.wait()
