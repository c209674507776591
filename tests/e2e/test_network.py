"""Hosts in network namespaces: cut links, firewalls, and the choice of network."""
import re
import subprocess

import pytest

from harness import wait_until
from test_faults import ENDLESS, IMPATIENT, QUICK, assert_blames


def start_agents(lab, net, env=None):
    agents = [lab.agent(listen="0.0.0.0", prefix=net.inside(i), env=env)
              for i in range(len(net.hosts))]
    return agents, "--key key -H " + ",".join(net.address(i) for i in range(len(agents)))


def test_a_cut_off_host_is_named_and_ends_its_own_workers(lab, network):
    net = network(3)
    agents, hosts = start_agents(lab, net)
    run = lab.start(hosts, ENDLESS, IMPATIENT, prefix=net.inside()).await_rows()
    net.cut(1)
    assert_blames(run, net.address(1), None, "cut off")
    wait_until(lambda: not agents[1].workers, "the cut-off agent to give up")
    net.mend(1)
    lab.run(hosts, QUICK, prefix=net.inside())


def test_a_coordinator_on_the_cut_off_host_does_not_blame_the_others(lab, network):
    net = network(3)
    _, hosts = start_agents(lab, net)
    run = lab.start(hosts, ENDLESS, IMPATIENT, prefix=net.inside(0)).await_rows()
    net.cut(0)
    assert_blames(run, None, None, "this machine's network")


def test_when_every_host_falls_silent_none_is_blamed(lab, network):
    net = network(2)
    agents, hosts = start_agents(lab, net)
    run = lab.start(hosts, ENDLESS, IMPATIENT, prefix=net.inside()).await_rows()
    net.filter(None, "drop")
    assert_blames(run, None, None, "every host")
    wait_until(lambda: not any(agent.workers for agent in agents), "the agents to give up")


@pytest.mark.parametrize("backend, verdict", [
    ("cpu", "drop"), ("cpu", "reject with tcp reset"), ("nccl", "drop")])
def test_a_firewall_between_workers_names_both_hosts(lab, network, request, backend, verdict):
    net = network(2)
    _, hosts = start_agents(lab, net, request.getfixturevalue("gpus") if backend == "nccl" else {})
    net.filter(0, "ip saddr %s meta l4proto tcp %s" % (net.address(1), verdict))
    run = lab.start(hosts, IMPATIENT, "--net 198.18.0.0/24 all_reduce -g 1 --backend", backend,
                    prefix=net.inside())
    assert_blames(run, net.address(0), None, "198.18.0.2: rank 1: ")
    assert run.record["error"]["hosts"] == [net.address(0), net.address(1)]
    assert re.search(r"198\.18\.0\.1:\d+", run.stderr)
    assert re.search(r"(cannot reach|that address is) 198\.18\.0\.1\b", run.stderr)


def test_hosts_that_drop_packets_or_have_no_address_are_listed_together(lab, network):
    net = network(2)
    _, hosts = start_agents(lab, net)
    net.filter(1, "drop")
    run = lab.run(hosts + ",nowhere.invalid", QUICK, prefix=net.inside(), code=3)
    assert run.record["error"]["hosts"] == [net.address(1), "nowhere.invalid"]


def received(net, host, interface):
    return int(subprocess.check_output(
        net.inside(host) + ["cat", "/sys/class/net/%s/statistics/rx_bytes" % interface]))


@pytest.mark.parametrize("backend", ["cpu", "nccl"])
def test_net_picks_the_interface_whatever_its_name(lab, network, request, backend):
    net = network(2, networks=2)
    _, hosts = start_agents(lab, net, request.getfixturevalue("gpus") if backend == "nccl" else {})
    lab.run(hosts, "--net 198.18.1.0/24 all_reduce -b 1M -e 1M -n 2 -g 1 --backend", backend,
            prefix=net.inside())
    for host in range(2):
        assert received(net, host, net.interface(host, 0)) < 1 << 20
        assert received(net, host, net.interface(host, 1)) > 6 << 20


def test_a_host_with_no_address_on_the_net_is_named(lab, network):
    net = network(2, networks=2)
    subprocess.run(net.inside(1) + ["ip", "link", "delete", net.interface(1, 1)], check=True)
    _, hosts = start_agents(lab, net)
    run = lab.start(hosts, "--net 198.18.1.0/24", QUICK, prefix=net.inside())
    assert_blames(run, net.address(1), None, "198.18.1.0/24", "198.18.0.2 on en1p0")


def test_a_run_from_one_of_its_hosts_may_name_it_by_loopback(lab, network):
    net = network(2)
    start_agents(lab, net)
    run = lab.run("--key key -H localhost," + net.address(1), QUICK, prefix=net.inside(0))
    assert run.record["sweeps"][0]["ranks"] == 2
