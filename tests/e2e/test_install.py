"""Each way of installing gives programs that run the main job, away from the checkout."""
import os
import re
import shutil
import subprocess

import pytest

from ascend import VARIANTS
from harness import BUILD, COLLECTIVES, ROOT, STANDINS, Agent, table_rows

VERSION = re.search(r'MUSTER_VERSION "(.*)"', (ROOT / "proto/version.h").read_text()).group(1)
DIST_NAME = "muster-%s-%s" % (VERSION, os.uname().machine)


def make(lab, *words):
    """Packs what is built, and builds nothing."""
    return lab.program("make", "-s", "-C", ROOT, "-o", "all", "BUILD=%s" % BUILD, "NO_PACKAGES=1",
                       *words)


def run_main_job(lab, folder):
    """On two agents, and on the stand-in GPUs where they are built."""
    has_gpus = (STANDINS / "libnccl.so.2").exists()
    env = {"LD_LIBRARY_PATH": str(STANDINS)} if has_gpus else {}
    agents = [lab._start(Agent, [folder / "muster-agent", "--key", lab.key, "--listen",
                                 address + ":0"], env, ()).await_port()
              for address in ("127.0.0.2", "127.0.0.3")]
    run = lab.program(folder / "muster", *lab.reach(agents, slots=2),
                      "--backend", "nccl" if has_gpus else "cpu",
                      *"all_reduce -b 8 -e 32K -f 16 -n 2 -w 1".split()).expect(0)
    assert [row[0] for row in table_rows(run.stdout)] == ["8", "128", "2048", "32768"]
    assert run.stdout.count("#  Rank") == 4


def assert_compat_links(folder, muster):
    names = [name + "_perf" for name in COLLECTIVES]
    names += [name + "_test" for name in [*COLLECTIVES, *VARIANTS]
              if name not in ("gather", "sendrecv", "hypercube")]
    assert {link.name: link.resolve() for link in folder.iterdir()} == \
        dict.fromkeys(names, muster.resolve())


def unit_programs(root):
    units = "".join(unit.read_text() for unit in root.glob("lib/systemd/system/*.service"))
    commands = " ".join(re.findall(r"^Exec\w+=[-+]*(.*)", units, re.M))
    return {word for word in commands.split() if word[0] == "/"} - {"/bin/sh", "/etc/muster/key"}


@pytest.fixture
def unpacked(lab):
    tarball = BUILD / "dist" / (DIST_NAME + ".tar.gz")
    if not tarball.exists():
        pytest.skip("make dist needs static libraries")
    lab.program("tar", "-xzf", tarball).expect(0)
    (lab.folder / DIST_NAME).rename(lab.folder / "moved here")
    return lab.folder / "moved here"


@pytest.mark.parametrize("prefix", ["/usr", "/usr/local/", "/opt/muster"])
def test_install_follows_prefix_and_destdir(lab, prefix):
    destdir = lab.folder / "staged root"
    make(lab, "install", "PREFIX=" + prefix, "DESTDIR=%s" % destdir).expect(0)

    prefix = prefix.rstrip("/")
    root = destdir / prefix[1:]
    assert unit_programs(root) == {prefix + path for path in [
        "/bin/muster", "/bin/muster-agent", "/libexec/muster/prepare", "/libexec/muster/nightly"]}
    assert all(os.access(str(destdir) + path, os.X_OK) for path in unit_programs(root))
    assert_compat_links(root / "libexec/muster/compat", root / "bin/muster")
    for path in ["share/man/man1/muster.1", "share/man/man8/muster-agent.8",
                 "share/bash-completion/completions/muster", "lib/sysusers.d/muster.conf",
                 "lib/systemd/system/muster-check.timer",
                 "share/doc/muster/deploy/slurm/prolog.sh"]:
        assert (root / path).is_file()
    assert not list(destdir.glob("**/*.wants"))
    assert (destdir / "etc").exists() == prefix.startswith("/usr")


def test_installed_programs_run_through_links(lab):
    make(lab, "install", "PREFIX=%s/prefix" % lab.folder, "DESTDIR=").expect(0)
    links = lab.folder / "links"
    links.mkdir()
    for name in ("muster", "muster-agent"):
        (links / name).symlink_to(lab.folder / "prefix/bin" / name)
    run_main_job(lab, links)

    local = [links / "muster"] + "--backend cpu all_reduce -b 8 -e 8".split()
    lab.program(*local).expect(0)
    (lab.folder / "prefix/bin/muster-worker").unlink()
    assert "prefix/bin/muster-worker" in lab.program(*local).expect(3).stderr


def test_reinstall_keeps_settings_and_key(lab):
    install = ["install", "DESTDIR=%s" % lab.folder]
    make(lab, *install).expect(0)
    kept = list(lab.folder.glob("etc/default/*")) + [lab.folder / "etc/muster/key"]
    for path in kept:
        path.write_text("mine\n")
    make(lab, *install).expect(0)
    assert [path.read_text() for path in kept] == ["mine\n"] * 3


@pytest.mark.parametrize("prefix", ["relative", "/opt/two words", "/opt/a|b", "/opt/%n"])
def test_prefix_that_would_break_the_unit_is_refused(lab, prefix):
    destdir = lab.folder / "root"
    install = make(lab, "install", "PREFIX=" + prefix, "DESTDIR=%s/" % destdir).expect(2)
    assert "must be an absolute path" in install.stderr
    assert not destdir.exists()


def test_tarball_runs_where_it_lies_with_only_the_c_library(lab, unpacked):
    for program in (unpacked / "bin").iterdir():
        needed = subprocess.check_output(["readelf", "-d", str(program)]).decode()
        assert "libc.so" in needed
        assert not re.search("libuv|libjansson|libssl|libcrypto|libz|libcuda|libnccl", needed)
    assert_compat_links(unpacked / "compat", unpacked / "bin/muster")
    assert os.access(str(unpacked / "gpu-check/gpu-check"), os.X_OK)
    run_main_job(lab, unpacked / "bin")


def test_tarball_installs_itself(lab, unpacked):
    lab.program(unpacked / "install.sh", env={"DESTDIR": str(lab.folder)}).expect(0)
    shutil.rmtree(str(unpacked))
    assert "/usr/local/bin/muster-agent" in unit_programs(lab.folder / "usr/local")
    run_main_job(lab, lab.folder / "usr/local/bin")


def test_documented_limits_are_the_programs():
    """Each constant's value stands in the manual, in one of the ways that it writes numbers."""
    manual = (ROOT / "docs/deploying.md").read_text().split("## Limits")[1].split("\n## ")[0]
    limits = re.findall(r"(LIMIT_\w+)[ =(]+(\d+)(?:ULL)?(?: << (\d+))?",
                        (ROOT / "proto/limits.h").read_text())
    assert len(limits) > 10
    for name, base, shift in limits:
        value = int(base) << int(shift or 0)
        spellings = [format(value, ",")] + [
            "%g %siB" % (value / 1024 ** power, unit) for power, unit in enumerate("KMGT", 1)]
        assert any(re.search(r" %s\b" % re.escape(text), manual) for text in spellings), name
