"""What the worker's own loop does to a measurement, on stand-ins whose time is known."""
import functools

import rig

SWEEP = "--backend nccl all_reduce -g 1 -b 8 -e 8 -c 0"
# An operation's nanoseconds, and the iterations: the default, or fewer where that would be slow.
KNOWN = {"50 us": (50000, 20), "1 ms": (1000000, 20), "100 ms": (100000000, 3)}


def _nanoseconds(lab, duration, iterations):
    env = rig.standins(STANDIN_OP_NS=str(duration))
    return rig.microseconds(lab, SWEEP, ["-n", iterations], env=env) * 1e3


def overhead(lab, runs):
    """the time reported for an operation that does nothing (stand-in)"""
    samples = rig.in_turn(runs, {
        "loops of %d" % iterations: functools.partial(_nanoseconds, lab, 0, iterations)
        for iterations in (20, 1000, 1000000)})
    medians = [rig.show(name, times, "ns") for name, times in samples.items()]
    rig.judge("the worst of these", max(medians), "ns", under=25)


def accuracy(lab, runs):
    """the time reported for an operation of known length (stand-in)"""
    samples = rig.in_turn(runs, {name: functools.partial(_nanoseconds, lab, *known)
                                 for name, known in KNOWN.items()})
    errors = [rig.show(name + ", error", [(t / KNOWN[name][0] - 1) * 100 for t in times], "%")
              for name, times in samples.items()]
    rig.judge("the worst of these", max(map(abs, errors)), "%", under=1)
