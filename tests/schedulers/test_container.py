"""The container file's steps, without an engine or NVIDIA's images: a minimal Debian stands for
both, with this machine's CUDA Toolkit for the builder's. It downloads Debian's packages."""
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, STANDINS, table_rows

ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def instructions():
    text = re.sub(r"^#.*\n|\\\n", "", (ROOT / "deploy" / "Containerfile").read_text(), flags=re.M)
    return [line.split(None, 1) for line in text.splitlines() if line]


def inside(root, command, mounts):
    binds = "".join('mkdir -p "$0%s" && mount --bind -o ro "%s" "$0%s" && ' % (path, folder, path)
                    for path, folder in mounts.items())
    return subprocess.run(
        ["unshare", "--pid", "--fork", "--kill-child", "--mount", "sh", "-c",
         binds + 'mount -t proc none "$0/proc" && exec chroot "$0" sh -c "$1"', str(root), command],
        env=ENV, check=True, stdout=subprocess.PIPE, universal_newlines=True).stdout


def copy_sources(target):
    shutil.copytree(str(ROOT), str(target), symlinks=True,
                    ignore=lambda folder, _: ["build", ".git"] if folder == str(ROOT) else [])


def test_the_steps_make_a_root_in_which_muster_runs(tmp_path, gpus):
    if os.geteuid() or not shutil.which("mmdebstrap"):
        pytest.skip("needs root and mmdebstrap")
    base, stages = tmp_path / "base", []
    subprocess.run(["mmdebstrap", "--quiet", "--variant=minbase", "bookworm", base], check=True)
    for word, rest in instructions():
        if word == "FROM":
            stages.append(tmp_path / ("stage%d" % len(stages)))
            subprocess.run(["cp", "-a", str(base), str(stages[-1])], check=True)
        elif word == "COPY" and rest.startswith("--from=build "):
            source, target = (path.lstrip("/") for path in rest.split()[1:])
            shutil.copytree(str(stages[0] / source), str(stages[-1] / target))
        elif word == "COPY":
            copy_sources(stages[-1] / rest[len(". /"):])
        elif word == "RUN":
            inside(stages[-1], rest,
                   {"/usr/local/cuda": os.environ["CUDA_ROOT"]} if len(stages) == 1 else {})
        else:
            assert word in ("ARG", "ENTRYPOINT", "CMD")
    table = inside(stages[-1], "LD_LIBRARY_PATH=/standin muster all_reduce -b 1K -e 1K -g 2",
                   {"/standin": STANDINS})
    assert len(table_rows(table)) == 1 and "Stand-in GPU" in table
    assert "libibverbs.so.1" in inside(stages[-1], "ldconfig -p", {})
    assert not (stages[-1] / "usr/bin/gcc").exists()
