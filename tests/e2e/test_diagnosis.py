"""Every run reads NCCL's log, and the user sees only as much of it as they asked for."""
import re

import pytest

TINY = "all_reduce -b 8 -e 8 -n 1 -w 0"

RDMA = """\
INIT,NET NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]; OOB eth0:192.0.2.1<0>
INIT Using network IB
INIT,NET Channel 00/0 : 0[0] -> 1[0] [receive] via NET/IB/1{gdr}
"""


def replaying(lab, gpus, text):
    path = lab.folder / ("story%d" % len(lab.programs))
    path.write_text(text)
    return dict(gpus, STANDIN_LOG=str(path))


def chatter(run):
    """What NCCL printed, without what differs from run to run."""
    lines = [line for line in run.stdout.splitlines() if "NCCL " in line and line[:1] != "#"]
    return sorted(re.sub(r"^.*? NCCL (?=INFO|WARN)|0x\w+", "", line) for line in lines)


def test_a_run_says_what_carried_its_data(lab, gpus):
    hosts = lab.reach(lab.agents(2, env=replaying(lab, gpus, RDMA.format(gdr="/GDRDMA"))), 1)
    run = lab.run(hosts, TINY)
    assert "\n# Transport: IB (RoCE) on mlx5_1:1, GPUDirect RDMA on\n" in run.stdout
    assert run.stdout.index("# Avg bus") < run.stdout.index("# Transport")
    assert chatter(run) == [] and run.stderr == ""
    assert "# Transport" not in lab.run(hosts, "--no-diagnose", TINY).stdout


def test_the_host_without_gpudirect_is_named(lab, gpus):
    agents = [lab.agent(listen="127.0.0.%d:0" % number,
                        env=replaying(lab, gpus, RDMA.format(gdr=gdr)))
              for number, gdr in [(2, "/GDRDMA"), (3, "")]]
    run = lab.run(lab.reach(agents, 1), TINY)
    [finding] = run.findings("gdr-disabled")
    assert (finding["severity"], finding["hosts"]) == ("warning", ["127.0.0.3"])
    assert "# Transport of 127.0.0.3: IB (RoCE) on mlx5_1:1, GPUDirect RDMA off" in run.stdout


def test_one_host_crosses_no_network(lab, gpus):
    run = lab.run("-np 2 -x NCCL_IB_DISABLE=1", TINY, env=gpus)
    assert "# Transport: P2P (NVLink or PCIe); nothing crossed a network" in run.stdout
    assert not run.findings("socket-fallback")


@pytest.mark.parametrize("settings", ["VERSION", "WARN", "INFO", "INFO -x NCCL_DEBUG_SUBSYS=ENV"])
def test_the_user_sees_what_nccl_alone_would_print(lab, gpus, settings):
    story = RDMA.format(gdr="/GDRDMA") + "WARN a grumble\nENV NCCL_X set to 1\nNET NET/IB: detail\n"
    hosts = lab.reach(lab.agents(2, env=replaying(lab, gpus, story)), 1)
    read, plain = [lab.run(hosts, "-x NCCL_DEBUG=" + settings, switch, TINY)
                   for switch in ["", "--no-diagnose"]]
    assert chatter(read) == chatter(plain) != []
    assert "on mlx5_1:1, GPUDirect RDMA on" in read.stdout


def test_a_warning_explains_a_failure_through_a_flood(lab, gpus):
    warning = "Call to ibv_reg_mr failed"
    story = "WARN NET/IB : Got completion with error 4, opcode 0, len 0, vendor err 81\n"
    env = replaying(lab, gpus, story + "WARN %s\n" % warning + "INIT noise\n" * 50)
    run = lab.run("-np 2", TINY, env=dict(env, STANDIN_FAULT="crash,rank=1"), code=3)
    assert warning in run.stderr and "noise" not in run.stderr + run.stdout
    assert [finding["severity"] for finding in run.findings("acs-gdr")] == ["error"]


def test_an_interface_that_is_not_there_is_named(lab, gpus):
    run = lab.run("-np 2 -x NCCL_SOCKET_IFNAME=absent0", TINY, env=gpus, code=3)
    [finding] = run.findings("ifname-not-found")
    assert finding["evidence"] == "Bootstrap : no socket interface found"


def test_an_agents_own_log_file_is_left_as_it_is(lab, gpus):
    env = dict(gpus, NCCL_DEBUG="WARN", NCCL_DEBUG_FILE=str(lab.folder / "own.%p"))
    lab.run(lab.reach([lab.agent(env=env)], 2), TINY)
    texts = [path.read_text() for path in lab.folder.glob("own.*")]
    assert texts and not any("NCCL INFO" in text for text in texts)
