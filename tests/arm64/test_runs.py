"""The arm64 programs under qemu-user, among themselves and beside this machine's own. That proves
logic: not speed, nor the order in which a real processor's stores are seen."""
import pytest

from harness import BIN, BUILD, COLLECTIVES, OPS, TYPES, Agent, Lab, Run

ARM64 = BUILD / "arm64"
EMULATED = ARM64 / "emulated"


@pytest.fixture
def lab(tmp_path):
    programs = Lab(tmp_path)
    yield programs
    programs.close()


def start_agents(lab, folders, env=None):
    return [lab._start(Agent, [folder / "muster-agent", "--key", lab.key, "--listen",
                               "127.0.0.%d:0" % (i + 2)], env, ()).await_port()
            for i, folder in enumerate(folders)]


def record_of(lab, folder, hosts, words, env=None, code=0):
    argv = [folder / "muster", "--json", "-"] + hosts + words.split()
    return lab._start(Run, argv, env, ()).expect(code).record


def wrong(record):
    return {row["out_of_place"]["wrong"] for sweep in record["sweeps"] for row in sweep["rows"]}


def test_the_programs_are_arm64():
    for name in "muster", "muster-agent", "muster-worker":
        assert (ARM64 / "bin" / name).read_bytes()[18:20] == b"\xb7\0"  # EM_AARCH64


def test_a_local_run_starts_its_agent_and_workers(lab):
    record = record_of(lab, EMULATED, [], "--backend cpu all_reduce -b 8 -e 1M -f 8 -n 2")
    assert len(record["ranks"]) == 2 and wrong(record) == {0}


@pytest.mark.parametrize("coordinator, hosts", [
    (EMULATED, [EMULATED, EMULATED]), (BIN, [EMULATED, EMULATED]), (EMULATED, [BIN, EMULATED])],
    ids=["arm64", "native coordinator", "one native host"])
def test_every_collective_type_and_op_between_two_agents(lab, coordinator, hosts):
    reach = lab.reach(start_agents(lab, hosts), 2) + ["--backend", "cpu"]
    record = record_of(lab, coordinator, reach, "all -b 64 -e 1M -f 128 -n 1")
    assert [sweep["collective"] for sweep in record["sweeps"]] == COLLECTIVES
    assert wrong(record) == {0}
    record = record_of(lab, coordinator, reach, "all_reduce -b 9K -e 9K -n 1 -d all -o all")
    assert {(row["type"], row["op"]) for row in record["sweeps"][0]["rows"]} >= \
        {(kind, op) for kind in TYPES for op in OPS}
    assert wrong(record) == {0}


def test_unlike_processors_agree_on_the_length_of_a_message(lab):
    """One of these is 504 units of 16 bytes, and 503 if the sum is fused with its product."""
    reach = lab.reach(start_agents(lab, [BIN, EMULATED]), 2)
    record = record_of(lab, BIN, reach, "--backend cpu alltoallv -b 35K -e 35K -n 1 -T 20",
                       env={"NCCL_TESTS_ALLTOALLV_SPREAD": "0.3"})
    assert wrong(record) == {0}


@pytest.mark.parametrize("backend, folder", [("hccl", "standin-ascend"), ("nccl", "standin")])
def test_an_accelerator_passes_on_its_stand_in_and_a_flipped_bit_does_not(lab, backend, folder):
    if backend == "nccl" and not (ARM64 / folder).is_dir():
        pytest.skip("the stand-ins need the CUDA Toolkit's and NCCL's headers")
    reach = lab.reach(start_agents(lab, [EMULATED] * 2, {
        "LD_LIBRARY_PATH": str(ARM64 / folder), "STANDIN_FAULT": "flip,rank=3,bytes=2048"}), 2)
    record = record_of(lab, EMULATED, reach, "all -b 1K -e 64K -f 64 -n 1")
    assert record["backend"] == backend and len(record["ranks"]) == 4 and wrong(record) == {0}
    record = record_of(lab, EMULATED, reach, "all_reduce -b 2K -e 2K -n 1", code=1)
    assert {rank["rank"] for rank in record["ranks"] if rank["wrong_received"]} == {3}
