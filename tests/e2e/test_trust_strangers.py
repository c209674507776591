"""Nobody without the key gets in the way. The strangers are this test's own loopback sockets."""
import contextlib
import re
import resource
import socket
import struct
from pathlib import Path

import pytest

from harness import PATIENCE, wait_until

JOB = "--backend cpu all_reduce -b 8 -e 1K -f 2"
STRANGERS = 1000


def hello_header(record_bytes, hello_bytes):
    return struct.pack(">BHHI", 22, 0x301, record_bytes, 1 << 24 | hello_bytes)


OPENINGS = {
    "idle": b"",
    "dribbling": hello_header(4096, 4092) + bytes(3000),
    "claiming a huge hello": hello_header(16384, 131000) + bytes(16380),
}


@pytest.fixture
def crowd():
    """Connects strangers to an agent, from the same address as a real run."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 2 * STRANGERS:
        pytest.skip("too few descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * STRANGERS), hard))
    sockets = []

    def gather(agent, opening):
        for _ in range(STRANGERS):
            sockets.append(socket.create_connection((agent.host, agent.port), PATIENCE))
            send(sockets[-1], opening)
        return sockets

    yield gather
    for stranger in sockets:
        stranger.close()


def send(stranger, data):
    with contextlib.suppress(ConnectionError):  # it may have been turned away
        stranger.sendall(data)


def descriptors(agent):
    return len(list(Path("/proc/%d/fd" % agent.pid).iterdir()))


def assert_small(agent):
    process = Path("/proc/%d" % agent.pid)
    if b"__asan_init" not in (process / "exe").read_bytes():
        peak_kib = int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text()).group(1))
        assert peak_kib < 64 << 10


@pytest.mark.parametrize("kind", sorted(OPENINGS))
def test_a_thousand_strangers_neither_block_a_run_nor_grow_the_agent(lab, crowd, kind):
    agent = lab.agent()
    strangers = crowd(agent, OPENINGS[kind])
    run = lab.start(lab.reach([agent], slots=2), JOB)
    if kind == "dribbling":
        for stranger in strangers * 5:
            send(stranger, b"\0")
    assert len(run.expect(0).rows) == 8
    assert_small(agent)
    assert 0 < agent.stderr.count("refused a connection") < STRANGERS / 10


def test_strangers_leave_descriptors_for_a_run_and_give_all_back(lab, crowd):
    agent = lab.agent(prefix=["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh"])
    hosts = lab.reach([agent], slots=2)
    lab.run(hosts, JOB)
    before = descriptors(agent)
    strangers = crowd(agent, b"")
    lab.run(hosts, JOB)
    for stranger in strangers:
        stranger.close()
    wait_until(lambda: descriptors(agent) <= before, "the agent to close its sockets")


def test_strangers_do_not_end_a_run_in_progress(lab, crowd):
    agent = lab.agent()
    run = lab.start(lab.reach([agent]), JOB, "-N 0").await_rows()
    crowd(agent, b"")
    agent.wait_for(lambda: "place was needed" in agent.stderr, "a full house")
    run.await_rows(len(run.rows) + 16)
    assert run.code is None
