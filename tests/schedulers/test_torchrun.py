"""The real torchrun as the launcher, on the stand-in GPUs."""
import os
import re
from pathlib import Path

import pytest

from harness import BIN, table_rows
from machines import Machine, introduce, ranks_hosts, standin_gpus

TORCHRUN = Path(os.environ.get("TORCH_BIN", "/nonexistent")) / "torchrun"
NAMES = ["gpu0", "gpu1"]
STATIC = "--node-rank={rank} --master-addr=gpu0"
ELASTIC = "--rdzv-backend=c10d --rdzv-endpoint=gpu0 --rdzv-id=7"


@pytest.fixture
def torchrun(lab, network, gpus):
    if not TORCHRUN.exists():
        pytest.skip("no torchrun in TORCH_BIN")
    hosts = network(len(NAMES))
    machines = [Machine(lab, hosts, i, name) for i, name in enumerate(NAMES)]
    introduce(machines)

    def run(options):
        started = [machine.start(
            TORCHRUN, "--nnodes=2", *options.format(rank=rank).split(), "--no-python",
            BIN / "muster", "--rendezvous", "auto", "--key", lab.key, "all_reduce", "-b", "1K",
            "-e", "1K", env=standin_gpus(machine.name, 2)) for rank, machine in enumerate(machines)]
        return [each.wait() for each in started]
    yield run
    for machine in machines:
        machine.close()


@pytest.mark.parametrize("options", [STATIC, ELASTIC])
def test_one_process_a_node_uses_every_gpu(torchrun, options):
    table = "".join(each.expect(0).stdout for each in torchrun(options))
    assert len(table_rows(table)) == 1
    assert sorted(ranks_hosts(table)) == sorted(NAMES * 2)


def test_a_process_for_each_gpu_is_refused(torchrun):
    ended = torchrun(STATIC + " --nproc-per-node=2")
    assert all(each.code and not table_rows(each.stdout) for each in ended)
    assert any(re.search(r"^muster: .*nproc.per.node", each.stderr, re.M) for each in ended)
