"""The cpu backend's all-reduce between two ranks, beside Open MPI's over the same TCP path."""
import collections
import functools
import statistics
import subprocess

import peers
import rig

Case = collections.namedtuple("Case", "name size warm_ups iterations target")

LINK_CASES = [Case("1 MiB", 1 << 20, 1, 20, 0.116), Case("64 MiB", 64 << 20, 1, 2, 0.116)]
LOOPBACK_CASES = [Case("8 B", 8, 1000, 10000, 1), Case("64 KiB", 64 << 10, 200, 2000, 1),
                  Case("1 MiB", 1 << 20, 50, 300, 0.8), Case("64 MiB", 64 << 20, 2, 6, 1.25)]
SHAPER = "root tbf rate 1000mbit burst 256kb latency 20ms"
FINALISTS, FINAL_RUNS = 3, 3


def _best_tuning(run):
    """Every tuning is tried once, and the best few again. None of these runs is reported, so
    the winner's luck is not counted as its speed."""
    finalists = sorted(peers.TUNINGS, key=run)[:FINALISTS]
    samples = rig.in_turn(FINAL_RUNS, {name: functools.partial(run, name) for name in finalists})
    return min(finalists, key=lambda name: statistics.median(samples[name]))


def _race(lab, runs, case, network=None, reach=()):
    """Muster's median and Open MPI's, in GB/s. Of two ranks, that is also the bus bandwidth."""
    prefix = network.inside() if network else ()
    per_host = 1 if network else 2

    def open_mpi(tuning):
        argv = peers.open_mpi(per_host, network, tuning=peers.TUNINGS[tuning])
        return float(rig.output(lab, [*prefix, *argv, case.size, case.warm_ups, case.iterations],
                                peers.environment(network)))

    def muster():
        return rig.microseconds(lab, reach, ["-N", per_host], "--backend cpu all_reduce",
                                ["-b", case.size, "-e", case.size, "-w", case.warm_ups,
                                 "-n", case.iterations], prefix=prefix)

    tuning = _best_tuning(open_mpi)
    samples = rig.in_turn(runs, {"Muster": muster,
                                 "Open MPI (%s)" % tuning: lambda: open_mpi(tuning)})
    for name, times in samples.items():
        if case.size < 1024:
            rig.show("%s, %s" % (case.name, name), times, "us")
        else:
            rig.show("%s, %s" % (case.name, name), [case.size / t / 1e3 for t in times], "GB/s")
    return [case.size / statistics.median(times) / 1e3 for times in samples.values()]


def link(lab, runs):
    """all-reduce, 2 hosts on a 1 Gb/s link"""
    with rig.cluster(lab, 2) as (network, reach):
        for host in range(2):
            subprocess.run([*network.inside(host), "tc", "qdisc", "add", "dev",
                            network.interface(host), *SHAPER.split()], check=True)
        for case in LINK_CASES:
            ours, _ = _race(lab, runs, case, network, reach)
            rig.judge(case.name + ", Muster", ours, "GB/s", at_least=case.target)


def loopback(lab, runs):
    """all-reduce, 2 ranks on loopback TCP"""
    for case in LOOPBACK_CASES:
        ours, theirs = _race(lab, runs, case)
        rig.judge(case.name + ", Muster's speed / Open MPI's", ours / theirs, "x",
                  at_least=case.target)
