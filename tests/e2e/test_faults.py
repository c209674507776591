"""Runs that go wrong, with real processes: each must end by itself, name the first cause, keep its
rows and leave the agents free. How soon is for tests/sim to say, on its own clock."""
import ctypes
import os
import re
import signal
import socket
import subprocess
import time

import pytest

from harness import children, is_running, wait_until

ENDLESS = "--backend cpu all_reduce -b 64K -e 64K -i 0"
QUICK = "--backend cpu all_reduce -b 8 -e 8 -n 1"
IMPATIENT = "--host-timeout 2"


def assert_blames(run, host, rank, *words):
    error = run.expect(3).record["error"]
    assert run.record["status"] == "error"
    assert (error["host"], error["rank"]) == (host, rank), run.stderr
    assert [line for line in run.stderr.splitlines() if line.startswith("muster: ")
            and "last lines" not in line and not line.endswith("]")] == \
        ["muster: " + error["message"]]
    for word in words:
        assert word in error["message"]
    assert "Out of bounds values" not in run.stdout


def assert_free(lab, agents):
    wait_until(lambda: not any(agent.workers for agent in agents), "the workers to go")
    lab.run(lab.reach(agents), QUICK)


@pytest.fixture
def agents(lab):
    return lab.agents(2)


@pytest.fixture
def endless(lab, agents):
    return lambda *words: lab.start(lab.reach(agents, 2), ENDLESS, *words).await_rows()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_dead_worker_is_named_rather_than_its_peers(lab, agents, endless, number):
    run = endless()
    os.kill(run.pids[2], number)
    assert_blames(run, "127.0.0.3", 2, "signal %d" % number)
    assert len(run.record["sweeps"][0]["rows"]) == len(run.rows) > 0
    assert not any(agent.workers for agent in agents)
    assert_free(lab, agents)


@pytest.mark.parametrize("fault, phase, words", [
    ("crash,bytes=32", "sweep", "signal 11"), ("error,bytes=32", "sweep", "ncclAllReduce"),
    ("async,bytes=32", "sweep", ""), ("error,at=comm", "connect", "ncclCommInitRank")])
def test_a_failing_library_is_named_with_its_last_lines(lab, gpus, fault, phase, words):
    env = dict(gpus, STANDIN_FAULT=fault + ",rank=3", ASAN_OPTIONS="handle_segv=0")
    agents = lab.agents(2, env=env)
    run = lab.start(lab.reach(agents, 2), "-x NCCL_DEBUG=INFO all_reduce -b 8 -e 64 -f 2 -w 0")
    assert_blames(run, "127.0.0.3", 3, words)
    assert run.record["error"]["phase"] == phase
    assert len(run.rows) == (2 if phase == "sweep" else 0)
    assert "    | " + run.record["error"]["log"][-1] in run.stderr
    assert_free(lab, agents)


def test_identical_errors_fold_into_one_line(lab, gpus):
    agents = lab.agents(2, env=dict(gpus, STANDIN_FAULT="error,at=init"))
    run = lab.run(lab.reach(agents, 2), "all_reduce", code=3)
    assert run.stderr.startswith("muster: 127.0.0.2, 127.0.0.3: ranks 0-3: ")
    assert "\n" not in run.record["error"]["message"]


def test_a_stopped_worker_is_named(lab, agents, endless):
    run = endless(IMPATIENT)
    os.kill(run.pids[1], signal.SIGSTOP)
    assert_blames(run, "127.0.0.2", 1, "was stopped")
    assert_free(lab, agents)


@pytest.mark.parametrize("place, flag, doing", [
    ("context,device=1", "--setup-timeout", "rank 3 on 127.0.0.3: opening the device"),
    ("destroy,rank=3", "--setup-timeout", "destroying the communicator"),
    ("comm,rank=3", "--setup-timeout", "ranks 0-3 on 127.0.0.2, 127.0.0.3: building the comm"),
    ("enqueue,rank=3", "-T", "rank 3 on 127.0.0.3: calling the collective")])
def test_a_hang_says_who_was_where(lab, gpus, place, flag, doing):
    agents = [lab.agent(listen="127.0.0.2:0", env=gpus),
              lab.agent(listen="127.0.0.3:0", env=dict(gpus, STANDIN_FAULT="hang,at=" + place))]
    run = lab.run(lab.reach(agents, 2), IMPATIENT, "all_reduce -b 8 -e 8", flag, "2", code=3)
    error = run.record["error"]
    assert "hung" in error["message"] and flag in error["message"] and doing in error["message"]
    assert error["host"] == ("127.0.0.3" if doing.startswith("rank 3") else None)
    assert_free(lab, agents)


def test_a_killed_agent_takes_its_workers_along(lab, agents, endless):
    run = endless()
    agents[1].process.kill()
    assert_blames(run, "127.0.0.3", None)
    wait_until(lambda: not any(is_running(pid) for pid in run.pids), "the workers to go")
    assert_free(lab, agents[:1])


def test_an_agent_that_is_told_to_stop_says_so(agents, endless):
    run = endless()
    agents[0].process.terminate()
    assert_blames(run, "127.0.0.2", None, "told to stop")
    agents[0].expect(0)
    assert not any(is_running(pid) for pid in run.pids)


def test_a_killed_coordinator_frees_the_agents(lab, agents, endless):
    endless().process.kill()
    assert_free(lab, agents)
    assert "cut short" in agents[0].stderr


def test_a_killed_local_run_leaves_nothing(lab):
    run = lab.start(ENDLESS).await_rows()
    left = children(run.pid) + run.pids
    assert len(left) == 3
    run.process.kill()
    wait_until(lambda: not any(is_running(pid) for pid in left), "the agent and workers to go")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_rows_and_writes_the_footer(lab, agents, endless, number):
    run = endless("--duration 1h")
    run.signal(number)
    run.expect(128 + number)
    assert run.record["status"] == "interrupted" and "error" not in run.record
    assert len(run.record["sweeps"][0]["rows"]) == len(run.rows)
    assert "# Avg bus bandwidth" in run.stdout and "test interrupted" in run.stdout
    assert not any(agent.workers for agent in agents)


def test_a_sweep_that_a_signal_cuts_short_does_not_read_as_passed(lab, gpus):
    run = lab.start("all_reduce -g 2 -b 8 -e 16 -f 2 -w 0", env=dict(
        gpus, STANDIN_FAULT="hang,bytes=16", NCCL_TESTS_MIN_BW="1e-9")).await_rows()
    run.signal(signal.SIGTERM)
    assert re.search(r"FAILED.*\n.*Out of bounds.*\n.*bandwidth.*FAILED", run.expect(143).stdout)


def test_connecting_inside_the_first_call_may_take_the_set_up_time(lab, gpus):
    lab.run("alltoall -g 2 -b 1K -e 1K -T 1 --setup-timeout 100 --host-timeout 4",
            env=dict(gpus, STANDIN_FAULT="slow,at=enqueue,ms=2500,nth=1"))


def test_a_closed_stdout_ends_the_run(lab):
    run = lab.start(ENDLESS, "-n 100000000", stdout=subprocess.PIPE)
    while b"(elements)" not in run.process.stdout.readline():
        assert run.code is None
    run.process.stdout.close()
    assert run.expect(128 + signal.SIGPIPE).record["status"] == "interrupted"
    assert not any(is_running(rank["pid"]) for rank in run.record["ranks"])


def test_a_blocked_stdout_does_not_stop_heartbeats(lab, agents):
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    while True:
        try:
            os.write(write_end, b"\n" * 4096)
        except BlockingIOError:
            break
    os.set_blocking(write_end, True)
    run = lab.start(lab.reach(agents), ENDLESS, IMPATIENT, "-n 1000", stdout=write_end)
    wait_until(lambda: all(agent.workers for agent in agents), "the workers")
    time.sleep(3)
    run.signal(signal.SIGTERM)
    assert run.expect(143).record["status"] == "interrupted"
    assert "cut short" not in agents[0].stderr
    os.close(read_end)
    os.close(write_end)


def test_a_crash_does_not_hide_a_lost_host(lab, agents, endless):
    run = endless("--host-timeout 3")
    agents[1].signal(signal.SIGSTOP)
    os.kill(run.pids[0], signal.SIGKILL)
    assert_blames(run, "127.0.0.3", None, "frozen")


def test_a_suspended_coordinator_blames_no_host(lab, agents, endless):
    run = endless(IMPATIENT)
    run.signal(signal.SIGSTOP)
    assert_free(lab, agents)
    run.signal(signal.SIGCONT)
    assert_blames(run, None, None, "suspended")


def test_all_unusable_hosts_are_listed_at_once(lab):
    agent, = lab.agents(1)
    with socket.socket() as refusing, socket.socket() as mute:
        refusing.bind(("127.0.0.3", 0))
        mute.bind(("127.0.0.4", 0))
        mute.listen()
        (lab.folder / "hosts").write_text("".join("%s port=%d\n" % address for address in [
            (agent.host, agent.port), refusing.getsockname(), mute.getsockname()]))
        run = lab.run("--hostfile hosts --key key", QUICK, code=3)
    assert run.record["error"]["hosts"] == ["127.0.0.3", "127.0.0.4"]
    assert len(run.stderr.splitlines()) == 2 and "is muster-agent running there?" in run.stderr
    assert_free(lab, [agent])


def test_an_absent_host_is_skipped_or_waited_for(lab):
    agents = lab.agents(3)
    hosts = lab.reach(agents)
    agents[0].end()
    run = lab.run(hosts, "--skip-unreachable", QUICK)
    assert [host["ranks"] for host in run.record["hosts"]] == [0, 1, 1]
    assert run.findings("host-skipped")[0]["hosts"] == ["127.0.0.2"]
    assert "127.0.0.2: left out" in run.stderr and "Caveat: 127.0.0.2: left out" in run.stdout

    run = lab.start(hosts, "--wait 100", QUICK)
    run.wait_for(lambda: "waiting" in run.stderr, "a first try")
    lab.agent(listen="127.0.0.2:%d" % agents[0].port)
    assert run.expect(0).record["sweeps"][0]["ranks"] == 3


def test_a_second_coordinator_is_told_or_queues(lab, agents, endless):
    first = endless()
    refused = lab.run(lab.reach(agents), QUICK, code=3)
    assert re.search(r"held by tester@\S+, pid %d at \S+ since \d{4}-" % first.pid, refused.stderr)
    waiting = [lab.start(lab.reach(order), "--wait 100", QUICK) for order in (agents, agents[::-1])]
    for run in waiting:
        run.wait_for(lambda: "waiting" in run.stderr, "its place in the queue")
    first.signal(signal.SIGTERM)
    first.expect(143)
    for run in waiting:
        run.expect(0)


def test_one_agent_under_two_names_is_refused(lab):
    agent = lab.agent()
    run = lab.run("-H 127.0.0.1,localhost --key key --port %d" % agent.port, QUICK, code=3)
    assert "localhost: is the same agent as 127.0.0.1" in run.stderr
    assert_free(lab, [agent])


def test_a_worker_that_cannot_be_killed_holds_back_its_device(lab, agents, endless):
    run = endless()
    # The agent cannot reap a process that another is tracing, which is all that it could see of one
    # stuck in the driver.
    ptrace_seize, wait_all, pid = 0x4206, 0x40000000, run.pids[3]
    if ctypes.CDLL(None).ptrace(ptrace_seize, pid, None, None):
        pytest.skip("ptrace is not allowed")
    try:
        os.kill(pid, signal.SIGKILL)
        assert_blames(run, "127.0.0.3", 3, "signal 9")
        stuck, = run.findings("worker-stuck")
        assert stuck["hosts"] == ["127.0.0.3"] and "device 1 (pid %d)" % pid in stuck["message"]
        assert_blames(lab.start(lab.reach(agents, 2), QUICK), "127.0.0.3", None, "device 1 is held")
        lab.run(lab.reach(agents, 1), QUICK)
    finally:
        os.waitpid(pid, wait_all)
    wait_until(lambda: not agents[1].workers, "the worker to be reaped")
    lab.run(lab.reach(agents, 2), QUICK)
