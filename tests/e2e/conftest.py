"""Fixtures. harness.py has what they hand out."""
import pytest

from harness import SHARED, STANDINS, Lab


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
