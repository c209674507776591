"""Launch lines for Open MPI and MPICH, with the settings that serve them best."""
import os
import shutil
from pathlib import Path

import rig

ENTER = Path(__file__).resolve().with_name("enter.sh")


def _algorithm(number, **more):
    return dict(more, coll_tuned_use_dynamic_rules=1, coll_tuned_allreduce_algorithm=number)


# Without the rendezvous that Open MPI holds for messages over 64 KiB, and the pieces that it cuts.
_EAGER = {"btl_tcp_eager_limit": 4 << 20, "btl_tcp_rndv_eager_limit": 4 << 20,
          "btl_tcp_max_send_size": 4 << 20}
_ALGORITHMS = {
    "own choice": {},
    "doubling": _algorithm(3),
    "ring": _algorithm(4),
    "segmented ring": _algorithm(5, coll_tuned_allreduce_algorithm_segmentsize=256 << 10),
    "Rabenseifner": _algorithm(6),
}
TUNINGS = dict(_ALGORITHMS, **{name + ", eager": dict(settings, **_EAGER)
                               for name, settings in _ALGORITHMS.items()})


def _launcher(name):
    path = shutil.which("mpirun." + name)
    if not path:
        raise rig.Skipped("there is no mpirun.%s, as Debian's packages name it" % name)
    return path


def _hosts(network, per_host):
    return ",".join("%s:%d" % (network.address(i), per_host) for i in range(len(network.hosts)))


def environment(network):
    return {"PERF_NAMESPACES": network.stem} if network else {}


def open_mpi(per_host, network=None, transports="tcp", tuning=None):
    """Naming the transports spares it the search for fabrics that are not there."""
    ranks = per_host * (len(network.hosts) if network else 1)
    crowded = ranks > len(os.sched_getaffinity(0))
    settings = dict(tuning or {}, pml="ob1", btl="self," + transports,
                    mpi_yield_when_idle=int(crowded),
                    btl_tcp_if_include="198.18.0.0/24" if network else "lo")
    # Test hosts share their cores, so binding would put each one's first rank on the same core.
    argv = [_launcher("openmpi"), "--allow-run-as-root", "--oversubscribe", "-np", ranks,
            "--bind-to", "none" if crowded or network else "core"]
    if network:
        # Nor may they each publish the one machine's topology at the same address.
        settings.update(plm_rsh_agent=ENTER, plm_rsh_no_tree_spawn=1, rtc="^hwloc")
        argv += ["-H", _hosts(network, per_host)]
    for name, value in settings.items():
        argv += ["--mca", name, value]
    return argv + [rig.TOOLS / "peer-openmpi"]


def mpich(per_host, network=None):
    argv = [_launcher("mpich"), "-np", per_host * (len(network.hosts) if network else 1),
            "-genv", "UCX_TLS", "self,sm,tcp" if network else "self,sm"]
    if network:
        argv += ["-launcher", "rsh", "-launcher-exec", ENTER, "-iface", "br0",
                 "-hosts", _hosts(network, per_host)]
    return argv + [rig.TOOLS / "peer-mpich"]
