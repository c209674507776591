"""Fixtures. harness.py has what they hand out."""
import pytest

import netns
from harness import SHARED, STANDINS, Lab


def pytest_configure(config):
    config.addinivalue_line("markers", "first: so long that a parallel run should start with it")
    config.addinivalue_line("markers", "alone: judges figures, which other tests would disturb")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("first"))


@pytest.fixture
def lab(tmp_path):
    programs = Lab(tmp_path)
    yield programs
    programs.close()


@pytest.fixture
def gpus():
    """The environment in which an agent, or a local run, sees the stand-in GPUs."""
    if not (STANDINS / "libnccl.so.2").exists():
        pytest.skip("the stand-ins need the CUDA Toolkit's and NCCL's headers")
    return {"LD_LIBRARY_PATH": str(STANDINS)}


@pytest.fixture
def shared():
    """The reference material, where it lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("no ../shared")
    return SHARED


@pytest.fixture
def network():
    """Makes a netns.Network, and deletes it afterwards."""
    if not netns.is_possible():
        pytest.skip("network namespaces need root, iproute2 and nftables")
    made = []

    def make(hosts, networks=1):
        made.append(netns.Network(hosts, networks))
        return made[-1]
    yield make
    for each in made:
        each.close()
