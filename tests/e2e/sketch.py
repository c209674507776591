"""Records with made-up figures, for the tests of the HTML report. Each starts as a sound run of
real GPUs, which no test machine has."""
import json
import random
import subprocess
from datetime import datetime, timedelta

from harness import BIN

SIZES = [8 << i for i in range(31)]


def figures(size, ranks, busbw, wrong=0):
    """The slowest rank nears `busbw` as the size grows, and the fastest takes a tenth less time."""
    factor = 2 * (ranks - 1) / ranks
    slowest = 30 + size * factor / busbw / 1000
    time = slowest * 0.95
    return {"time": time, "time_min": slowest * 0.9, "time_avg": time, "time_max": slowest,
            "cputime": 1.0, "algbw": size / time / 1000, "busbw": size * factor / time / 1000,
            "wrong": wrong}


def row(size, ranks, busbw):
    return {"size": size, "count": size // 4, "type": "float", "op": "sum", "root": -1,
            "ended": "2026-03-01T10:00:30Z", "out_of_place": figures(size, ranks, busbw),
            "in_place": figures(size, ranks, busbw * 0.99)}


def host(name, index):
    gpus = [{"name": "NVIDIA H100 80GB HBM3", "serial": "165%07d%03d" % (index, i),
             "uuid": "GPU-%08x-0000-4000-8000-%012x" % (index, i), "vbios": "96.00.74.00.01"}
            for i in range(8)]
    nics = [{"name": "mlx5_%d" % i, "port": 1, "guid": "0200:0000:%04x:%04x" % (index, i),
             "firmware": "28.39.1002", "state": "active", "gbps": 400, "layer": "InfiniBand"}
            for i in range(8)]
    return {"name": name, "ranks": 8, "agent_version": "0.1.0",
            "library": {"path": "/usr/lib/libnccl.so.2", "version": 22809, "driver_version": 12040},
            "facts": {"driver": "550.54.15", "cuda": 12040, "gpus": gpus, "rdma": nics,
                      "system": {"vendor": "Example", "product": "G8", "serial": "S%06d" % index}}}


def cluster(count, names=None):
    hosts = [host(name, i) for i, name in
             enumerate(names or ["gpu%03d" % (i + 1) for i in range(count)])]
    return {"format": 1, "status": "passed", "backend": "nccl", "muster_version": "0.0.7",
            "started": "2026-03-01T10:00:00Z", "ended": "2026-03-01T10:01:35Z",
            "command": ["muster", "-H", "gpu[001-%03d]" % count], "hosts": hosts,
            "job": {"collectives": ["all_reduce"], "min_bytes": 8, "max_bytes": SIZES[-1],
                    "iters": 20, "env": {}},
            "ranks": [{"rank": 8 * i + j, "group": 0, "host": each["name"], "pid": 1, "device": j,
                       "name": gpu["name"], "uuid": gpu["uuid"]}
                      for i, each in enumerate(hosts)
                      for j, gpu in enumerate(each["facts"]["gpus"])],
            "sweeps": [], "findings": []}


def benchmark(count=2, sizes=SIZES, busbw=380, names=None):
    record = cluster(count, names)
    rows = [row(size, 8 * count, busbw) for size in sizes]
    best = rows[-1]["out_of_place"]["busbw"] * 0.95
    record["sweeps"] = [{"collective": "all_reduce", "ranks": 8 * count, "hosts": count,
                         "groups": 1, "average": "avg", "complete": True, "wrong": 0,
                         "avg_busbw": best / 2, "max_busbw": best, "rows": rows}]
    record["verdict"] = {"grade": "excellent", "peak": 400.0, "percent": best / 4, "busbw": best,
                         "sweep": 0, "size": sizes[-1], "basis": "8 NICs of 400 Gb/s"}
    return record


def soak(seconds):
    """Three sizes at about 380 GB/s, of which the largest dips to 120 a quarter of the way in."""
    def moment(share):
        return (datetime(2026, 3, 1, 10) + timedelta(seconds=seconds * share)).strftime("%FT%TZ")

    record, noise, sizes = benchmark(sizes=SIZES[-3:]), random.Random(3), []
    for size in SIZES[-3:]:
        spans = [{"began": moment(i / 100), "ended": moment((i + 1) / 100), "samples": 40,
                  "mean": noise.uniform(377, 383), "least": noise.uniform(350, 370), "most": 390.0}
                 for i in range(100)]
        sizes.append({"size": size, "type": "float", "op": "sum", "samples": 4000, "median": 380.0,
                      "spread": 0.04, "drift": -0.002, "worst": 350.0, "worst_at": moment(0.7),
                      "timeline": spans, "dips": []})
    spans[25]["least"] = 120.0
    sizes[-1].update(worst=120.0, worst_at=moment(0.25), dips=[
        {"began": moment(0.25), "ended": moment(0.25), "first": 1000, "samples": 3,
         "busbw": 120.0}])
    record["sweeps"][0]["soak"] = {"sizes": sizes}
    record["ended"] = moment(1)
    return record


def all_pairs(count):
    return [(a, b) for a in range(count) for b in range(a)]


def some_pairs(count):
    order = random.Random(1).sample(range(count), count)
    return list(zip(order, order[1:]))


def check(count, pairs, slow=(), crashing=(), names=None):
    """Pairs reach about 380 GB/s, or 150 with a slow host."""
    record = cluster(count, names)
    hosts, noise = record["hosts"], random.Random(2)
    record["job"]["check"] = {"tolerance": 10.0, "all_pairs": True}
    for i, each in enumerate(hosts):
        why = "slow: 150 GB/s with good hosts" if i in slow else "crashed" * (i in crashing)
        each.update(health="bad" if why else "good", reason=why or "passed")
    groups = []
    for pair in pairs:
        group = {"hosts": [hosts[i]["name"] for i in sorted(pair)], "device": None, "time": 9e3,
                 "busbw": (150 if set(pair) & set(slow) else 380) * noise.uniform(0.98, 1.02)}
        if set(pair) & set(crashing):
            group.update(busbw=None, time=None, fault="crashed", message="signal 11")
        groups.append(group)
    record["rounds"] = [{"stage": "all_pairs", "collective": "all_reduce", "size": 1 << 30,
                         "groups": groups[i:i + count]} for i in range(0, len(groups), count)]
    record["status"] = "failed" if slow or crashing else "passed"
    return record


def finding(severity, message="something is amiss", hosts=()):
    return {"id": "some-rule", "severity": severity, "hosts": list(hosts), "message": message,
            "evidence": message + " (seen)", "fix": message + " (fix)"}


def report(folder, *records, options=(), names=None):
    """Saves the records, and returns the path of their page."""
    names = names or ["%d.json" % (i + 1) for i in range(len(records))]
    for name, record in zip(names, records):
        (folder / name).write_text(record if isinstance(record, str) else json.dumps(record))
    page = folder / "page.html"
    if page.exists():
        page.unlink()
    done = subprocess.run([str(BIN / "muster"), "report"] + names + ["--html", page.name]
                          + list(options), cwd=str(folder), stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, universal_newlines=True)
    assert done.returncode in (0, 1) and page.exists(), done.stdout
    return page
