"""A scheduler's job: every node runs the same command, and the others dial node 0."""
import json
import os
import shutil
import signal
import socket
import subprocess

import pytest

from harness import BIN, children, is_running, wait_until

QUICK = "--backend cpu all_reduce -b 8 -e 1K -f 4 -n 2 -w 1"
ENDLESS = "--backend cpu all_reduce -b 8 -e 8 -N 0"
# The stand-in's fixed times decide a check, not this machine's speed.
CHECK = "check --size 64K --tolerance 90 --peak 0.0001"
STEADY = {"STANDIN_DEVICES": "1", "STANDIN_OP_NS": "5000000"}
PID_1 = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]


class Job:
    """Nodes named n0, n1 and so on. The port is held, but not listened on, to keep it free."""

    def __init__(self, lab, nodes, words, host="127.0.0.1"):
        self.lab, self.nodes, self.words = lab, nodes, words
        self.holder = socket.socket(socket.AF_INET6 if "::" in host else socket.AF_INET)
        self.holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.holder.bind((host, 0))
        self.port = self.holder.getsockname()[1]
        self.address = ("[%s]:%d" if "::" in host else "%s:%d") % (host, self.port)

    def start(self, rank, more="", env=None, prefix=()):
        """`more` comes last, so it overrides the job's own words."""
        path = "record%d.json" % len(self.lab.programs)
        run = self.lab.start(
            self.words, "--key key --rendezvous %s --nodes %d --node-rank %d --json %s"
            % (self.address, self.nodes, rank, path), more,
            env=dict({"MUSTER_NODE_NAME": "n%d" % rank}, **(env or {})), prefix=prefix)
        run.record_path = self.lab.folder / path
        return run

    def start_all(self, **options):
        return [self.start(rank, **options) for rank in range(self.nodes)]


@pytest.fixture
def job(lab):
    made = []

    def make(nodes, words=QUICK, **options):
        made.append(Job(lab, nodes, words, **options))
        return made[-1]
    yield make
    for each in made:
        each.holder.close()


def await_text(run, text):
    run.wait_for(lambda: text in run.stderr, text)
    return run


def expect_all(runs, code, *texts):
    for run in runs:
        run.expect(code)
        for text in texts:
            assert text in run.stderr


def names(run):
    return [host["name"] for host in run.record["hosts"]]


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_nodes_start_in_any_order_and_only_node_0_reports(job, host):
    three = job(3, host=host)
    early = await_text(three.start(2), "waiting for node 0")
    first, second = three.start(0), three.start(1)
    expect_all([early, second], 0, "the run passed", "node 0 (n0)")
    assert len(first.expect(0).rows) == 4
    assert [rank["host"] for rank in first.record["ranks"]] == ["n0", "n1", "n2"]
    for other in early, second:
        assert other.stdout == "" and not other.record_path.exists()


def test_what_may_differ_may_be_spelt_in_any_way(lab, job):
    two = job(2)
    other = lab.start("-key key -rendezvous=%s -nodes 2 -node-rank 1" % two.address, QUICK, "-Jx")
    expect_all([two.start(0), other], 0)


def test_one_node_is_a_job_too(job):
    assert names(job(1).start(0).expect(0)) == ["n0"]


def test_auto_says_which_scheduler_it_read(lab, job):
    port = job(2).port
    runs = [lab.start(QUICK, "--key key --rendezvous auto --port %d" % port, env={
        "PET_NODE_RANK": str(rank), "PET_NNODES": "2", "PET_MASTER_ADDR": "127.0.0.1"})
        for rank in range(2)]
    expect_all(runs, 0)
    assert "Kubeflow Trainer" in runs[0].stderr
    assert names(runs[0]) == ["%s-node%d" % (socket.gethostname(), rank) for rank in range(2)]


@pytest.mark.parametrize("command", ["hosts", CHECK])
def test_other_commands_follow_each_other_on_one_port(lab, job, gpus, command):
    two = job(2)
    script = '"$@" && "$@"'
    runs = [lab.start(command, "--key key --rendezvous %s --nodes 2 --node-rank %d --json %d.json"
                      % (two.address, rank, rank),
                      env=dict(gpus, MUSTER_NODE_NAME="n%d" % rank, **STEADY),
                      prefix=["sh", "-c", script, "sh"]) for rank in range(2)]
    expect_all(runs, 0)
    assert runs[1].stderr.count("the run passed") == 2 and not runs[1].stdout


def test_every_node_exits_with_the_code_after_judging(job):
    runs = job(2, QUICK + " --min-busbw 100000").start_all()
    expect_all(runs, 1)
    assert "the run failed (exit 1)" in runs[1].stderr and "100000" in runs[1].stderr


def test_a_file_that_cannot_be_written_at_the_end_fails_every_node(lab, job):
    two = job(2)
    (lab.folder / "gone").mkdir()
    first = await_text(two.start(0, "--json gone/record.json"), "listening")
    (lab.folder / "gone").rmdir()
    expect_all([two.start(1, "--json /no/such/folder/record.json")], 3, "could not write")
    first.expect(3)


def test_a_bad_input_on_node_0_alone_ends_every_node(job):
    two = job(2)
    other = await_text(two.start(1), "waiting")
    expect_all([two.start(0, "--json /no/such/folder/record.json"), other], 2, "/no/such/folder")


def test_each_node_keeps_its_own_variables(job, gpus):
    two = job(2, "all_reduce -b 8 -e 8 -n 1 -w 0")
    first = two.start(0, env=dict(gpus, CUDA_VISIBLE_DEVICES="0", NCCL_HOSTID="a", NCCL_ALGO="Ring",
                                  NCCL_SOCKET_IFNAME="lo"))
    two.start(1, env=dict(gpus, CUDA_VISIBLE_DEVICES="1,2", NCCL_HOSTID="b")).expect(0)
    hosts = first.expect(0).record["hosts"]
    assert [host["ranks"] for host in hosts] == [1, 2]
    assert hosts[1]["env"] == {"NCCL_HOSTID": "b", "NCCL_SOCKET_IFNAME": ""}
    assert not first.findings("duplicate-gpu")


def test_two_pods_with_one_gpu_are_a_finding(job, gpus):
    runs = job(2, "all_reduce -b 8 -e 8").start_all(
        env=dict(gpus, STANDIN_DEVICES="1", NCCL_HOSTID="one"))
    expect_all(runs, 3)
    assert {host for finding in runs[0].findings("duplicate-gpu")
            for host in finding["hosts"]} == {"n0", "n1"}


def test_those_that_never_came_are_named_on_every_node(job):
    five = job(5, QUICK + " --wait 2")
    other = await_text(five.start(2, "--wait 100"), "waiting")
    first = five.start(0)
    expect_all([first, other], 3, "node ranks 1, 3-4 never came within 2 s")
    assert first.record["error"]["hosts"] == ["node1", "node3", "node4"]


def test_node_0_may_be_the_one_that_never_came(job):
    expect_all([job(2).start(1, "--wait 0.1")], 3, "node rank 0 never came", "connection refused")


def test_skip_unreachable_runs_on_those_that_came_and_a_late_node_is_turned_away(job):
    three = job(3, ENDLESS + " --skip-unreachable --wait 2")
    other = await_text(three.start(2, "--wait 100"), "waiting")
    first = three.start(0).await_rows()
    expect_all([three.start(1)], 3, "came after the run had begun")
    expect_all([three.start(2)], 3, "another node has that node rank")
    first.await_rows(len(first.rows) + 1).signal(signal.SIGTERM)
    expect_all([first, other], 143, "node rank 1 never came")
    assert [rank["host"] for rank in first.record["ranks"]] == ["n0", "n2"]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_node_that_dies_while_waiting_can_come_again(job, victim):
    three = job(3)
    runs = three.start(0), await_text(three.start(1), "joined")
    runs[victim].signal(signal.SIGKILL)
    runs[victim].wait()
    expect_all([three.start(victim), runs[1 - victim], three.start(2)], 0)


def test_a_node_whose_old_connection_still_stands_is_no_duplicate(job):
    three = job(3, QUICK + " --host-timeout 3")
    first, frozen = three.start(0), await_text(three.start(1), "joined")
    frozen.signal(signal.SIGSTOP)
    expect_all([three.start(1), three.start(2), first], 0)


def test_nodes_that_clash_end_the_job_by_name(job):
    """The jobs run side by side, since each waits a moment for a node that is not coming."""
    cases = [(1, "", ["two nodes have node rank 1", "n1", "odd", "a second task on one node"]),
             (0, "", ["two nodes have node rank 0", "n0", "odd"]),
             (2, "-z 1", ["node 2 (odd", "different command", "`-z 1` where node 0 has nothing"]),
             (2, "--nodes 4", ["node 2 (odd", "--nodes 4, where node 0 has 3"])]
    jobs = []
    for rank, more, texts in cases:
        three = job(3)
        jobs.append([three.start(0), await_text(three.start(1), "joined"),
                     three.start(rank, more, env={"MUSTER_NODE_NAME": "odd"})])
    for runs, (_, _, texts) in zip(jobs, cases):
        expect_all(runs, 3, *texts)
        assert runs[0].record["status"] == "error"


def test_strays_are_turned_away_and_the_job_goes_on(lab, job):
    two, ours = job(2), {"MUSTER_JOB_ID": "ours"}
    first = await_text(two.start(0, env=ours), "listening")
    lab.program(BIN / "muster", "keygen", "other").expect(0)
    for rank in 0, 1:
        expect_all([two.start(rank, env={"MUSTER_JOB_ID": "theirs"})], 3, "another job, theirs")
    expect_all([two.start(1, "--key other")], 3, "wrong key")
    expect_all([lab.start("--key key -H", two.address.split(":")[0], "--port %d" % two.port,
                          QUICK)], 3, "a job's --rendezvous")
    expect_all([two.start(1, env=ours), first], 0)
    assert "another job, theirs" in first.stderr and "wrong key" in first.stderr


def test_a_port_in_use_is_named_with_its_user(lab, job):
    two = job(2)
    agent = lab.agent(listen=two.address)
    expect_all(two.start_all(), 3, "a standing muster-agent has that port")
    agent.end()
    lab.program(BIN / "muster", "keygen", "other").expect(0)
    lab.agent(listen=two.address, key="other")
    expect_all([two.start(0)], 3, "cannot listen on " + two.address, "a port that is free")


@pytest.mark.parametrize("victim, number, codes, text", [
    (0, signal.SIGKILL, [-9, 3, 3], "lost node 0"),
    (0, signal.SIGTERM, [143, 143, 143], "node 0 was stopped by signal 15"),
    (1, signal.SIGKILL, [3, -9, 3], "n1: "),
    (1, signal.SIGTERM, [3, 143, 3], "n1: stopped by signal 15")])
def test_a_signal_in_a_run_ends_every_node_and_worker(job, victim, number, codes, text):
    runs = job(3, ENDLESS).start_all()
    workers = runs[0].await_rows().pids
    runs[victim].signal(number)
    assert [run.wait().code for run in runs] == codes
    assert text in runs[2].stderr
    wait_until(lambda: not any(map(is_running, workers)), "the workers to go")


def test_a_cancelled_job_blames_no_node(job, gpus):
    """Slurm signals every process of a step. Node 0 is the last to hear of it here."""
    runs = job(2, CHECK).start_all(
        env=dict(gpus, STANDIN_DEVICES="1", STANDIN_FAULT="hang"))

    def descendants():
        agents = [pid for run in runs for pid in children(run.pid)]
        workers = [pid for agent in agents for pid in children(agent)]
        return agents + workers if len(workers) >= 2 else None
    for pid in wait_until(descendants, "the workers") + [runs[1].pid, runs[0].pid]:
        os.kill(pid, signal.SIGTERM)
    expect_all(runs, 143)
    assert runs[0].record["status"] == "interrupted"
    assert "bad" not in [host["health"] for host in runs[0].record["hosts"]]


def test_a_check_goes_on_without_a_node_that_never_came(lab, job, gpus):
    three = job(3, CHECK + " --wait 2 --good good")
    env = dict(gpus, **STEADY)
    other = await_text(three.start(1, "--wait 100", env=env), "waiting")
    first = three.start(0, env=env)
    expect_all([other], 1, "node2 is bad: node rank 2 never came")
    assert [host["health"] for host in first.expect(1).record["hosts"]] == ["good", "good", "bad"]
    assert (lab.folder / "good").read_text() == "n0\nn1\n"


def test_a_deadline_counts_the_wait_for_nodes(job, gpus):
    env = dict(gpus, STANDIN_FAULT="slow,at=context,ms=300", **STEADY)
    late, default = [job(2, CHECK + " --deadline 1" + more).start(0, env=env)
                     for more in (" --wait 300", "")]
    assert late.wait().findings("past-deadline") and late.code
    assert "good" not in [host["health"] for host in late.record["hosts"]]
    assert "waiting up to 0.5 s" in default.wait().stderr


def test_nodes_that_share_a_gpu_are_not_good(job, gpus):
    """NCCL runs on them where their host names differ, as pods' do."""
    env = dict(gpus, NCCL_HOSTID="one", **STEADY)
    census, check = [job(2, words).start_all(env=env) for words in ("hosts", CHECK)]
    expect_all(census, 0)
    expect_all(check, 1)
    assert census[0].findings("duplicate-gpu") and check[0].findings("duplicate-gpu")
    assert [host["health"] for host in check[0].record["hosts"]] == ["unknown", "unknown"]


def test_a_node_whose_agent_dies_is_named_and_still_hears_the_end(job):
    runs = job(2, ENDLESS).start_all()
    runs[0].await_rows()
    os.kill(children(runs[1].pid)[0], signal.SIGKILL)
    expect_all(runs, 3, "n1: the node's own muster-agent has gone")


def test_a_frozen_node_0_is_given_up(job):
    runs = job(2, ENDLESS + " --host-timeout 2").start_all()
    runs[0].await_rows().signal(signal.SIGSTOP)
    expect_all(runs[1:], 3, "lost node 0", "silent")
    runs[0].signal(signal.SIGCONT)
    runs[0].expect(3)


@pytest.fixture
def pid_1():
    if not shutil.which("unshare") or subprocess.run(PID_1 + ["true"]).returncode:
        pytest.skip("PID namespaces need root")
    return PID_1


def signal_init(run, number):
    os.kill(children(run.pid)[0], number)


def test_as_pid_1_signals_work_while_waiting(job, pid_1):
    three = job(3)
    lonely = await_text(three.start(2, prefix=pid_1), "waiting")
    signal_init(lonely, signal.SIGINT)
    lonely.expect(130)
    runs = three.start(0, prefix=pid_1), await_text(three.start(1, prefix=pid_1), "joined")
    signal_init(runs[0], signal.SIGTERM)
    expect_all(runs, 143)
    assert runs[0].record["status"] == "interrupted"


def test_as_pid_1_signals_work_before_any_handler_is_set(lab, pid_1):
    os.mkfifo(str(lab.folder / "hosts"))
    run = lab.start("--hostfile hosts all_reduce", prefix=pid_1)
    with (lab.folder / "hosts").open("w"):
        signal_init(run, signal.SIGTERM)
        run.expect(143)


@pytest.mark.parametrize("program", ["muster", "muster-agent"])
def test_as_pid_1_orphans_are_reaped(lab, job, pid_1, program):
    if program == "muster":
        run = await_text(job(2).start(0, prefix=pid_1), "listening")
    else:
        run = lab.agent(prefix=pid_1)
    init = children(run.pid)[0]
    before = children(init)
    subprocess.run(["nsenter", "--pid", "--target", str(init), "sh", "-c", "sleep 100 &"],
                   check=True)
    orphan, = set(children(init)) - set(before)
    os.kill(orphan, signal.SIGKILL)
    wait_until(lambda: children(init) == before, "the orphan to be reaped")
    os.kill(init, signal.SIGTERM)
    run.expect(143 if program == "muster" else 0)


@pytest.mark.parametrize("option", ["", "--net 198.18.1.0/24"])
def test_a_name_that_resolves_late_and_is_loopback_on_node_0(lab, network, option):
    net = network(3, networks=2)
    (lab.folder / "nsswitch").write_text("hosts: files\n")
    script = ('mount --bind "$0" /etc/hosts && mount --bind nsswitch /etc/nsswitch.conf && '
              'hostname "pod-$0" && exec "$@"')

    def start(rank, hosts):
        (lab.folder / str(rank)).write_text(hosts)
        return lab.start(QUICK, option, "--key key --rendezvous first --nodes 3 --json - "
                         "--node-rank %d" % rank, prefix=net.inside(rank) + [
                             "unshare", "--mount", "--uts", "sh", "-c", script, str(rank)])

    others = [await_text(start(rank, ""), "cannot resolve first") for rank in (1, 2)]
    first = await_text(start(0, "127.0.1.1 first\n"), "listening")
    for rank in 1, 2:
        (lab.folder / str(rank)).write_text("198.18.0.77 first\n%s first\n" % net.address(0))
    expect_all(others + [first], 0)
    assert [rank["host"] for rank in json.loads(first.stdout)["ranks"]] == [
        "pod-0", "pod-1", "pod-2"]


def test_a_second_node_0_on_another_host_is_found(lab, network):
    net = network(2)
    runs = [lab.start(QUICK, "--key key --nodes 2 --node-rank 0 --rendezvous", net.address(0),
                      prefix=net.inside(host)) for host in range(2)]
    expect_all(runs, 3, "two nodes have node rank 0", net.address(1))
