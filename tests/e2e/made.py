"""Records with chosen figures, and muster compare on them."""
import json
import random

from printed import SHARES, factor

K, M, G = 1 << 10, 1 << 20, 1 << 30
SIZES = [8 << power for power in range(28)]


def sweep(collective="all_reduce", ranks=16, sizes=SIZES, speed=lambda size, place: 1, **row):
    """20 us and 100 GB/s, times the speed for that size and place (0 or 1)."""
    rows = []
    for asked in sizes:
        size = asked // ranks // 16 * 16 * ranks if collective in SHARES else asked
        rows.append(dict(dict(size=size, type="float", op="sum", root=-1), **row))
        for place, key in enumerate(["out_of_place", "in_place"]):
            time = (20 + size * factor(collective, ranks) / 1e5) / speed(asked, place)
            rows[-1][key] = dict(time=time, algbw=size / time / 1e3, wrong=0,
                                 busbw=size / time / 1e3 * factor(collective, ranks))
    return dict(collective=collective, ranks=ranks, rows=rows)


def record(*sweeps, **keys):
    return dict(dict(format=1, status="passed", backend="nccl", sweeps=list(sweeps or [sweep()])),
                **keys)


def check(speeds, noise=0, seed=0, size=G, alone=lambda name: 1, skipped=(), ranks=8):
    """A check of the hosts in `speeds`, which gives each one's share of 50 GB/s in a pair."""
    chance, names = random.Random(seed), sorted(set(speeds) - set(skipped))

    def stage(name, groups, figure):
        return dict(stage=name, collective="all_reduce", size=size, groups=[
            dict(hosts=group, time=1000, busbw=figure(group) * chance.gauss(1, noise))
            for group in groups])

    def slowest(group):
        return 50 * min(speeds[name] for name in group)
    rounds = [stage("alone", [[name] for name in names], lambda group: 400 * alone(group[0]))]
    if len(names) > 1:
        for turned in (names, names[1:] + names[:1]):
            rounds.append(stage("pairs", [list(pair) for pair in zip(turned[::2], turned[1::2])],
                                slowest))
        rounds.append(stage("together", [names], slowest))
    hosts = [dict(name=name, ranks=ranks, reason="", health="good" if name in names else "skipped")
             for name in sorted(speeds)]
    return dict(format=1, status="passed", backend="nccl", hosts=hosts, rounds=rounds)


def save(lab, name, content):
    """Takes a record, or the lines of a log."""
    (lab.folder / name).write_text(
        json.dumps(content) if isinstance(content, dict) else "\n".join(content + [""]))
    return name


def compare(lab, old, new, code, options=""):
    path = lab.folder / ("compared%d.json" % len(lab.programs))
    run = lab.run(["compare", save(lab, "old", old), save(lab, "new", new), "--json", path],
                  options, code=code)
    run.record_path = path
    return run
