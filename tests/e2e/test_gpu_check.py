"""gpu-check's own logic, on the stand-ins: it passes what is sound and fails what is not."""
import re
import shutil

import pytest

from harness import BIN, ROOT, children, is_running

FOLDER = ROOT / "tests" / "gpu"


@pytest.fixture
def check(lab, gpus):
    def run(*parts, code, script=FOLDER / "gpu-check", **env):
        env = dict(gpus, **dict({"MUSTER_BIN": str(BIN), "STANDIN_DEVICES": "1",
                                 "TMPDIR": str(lab.folder)}, **env))
        program = lab.program(script, *parts, env=env)
        return program if code is None else program.expect(code)
    return run


def outcomes(program):
    return re.findall(r"^(ok|skip|FAIL) ", program.stdout, re.M)


def table(out_of_place, in_place=50, wall=1.0, sizes=(1024, 1 << 20), library=22809):
    rows = "".join("  %d 1 float sum -1 %s 1 1 0 %s 1 1 0\n" % (size, out_of_place, in_place)
                   for size in sizes)
    return "# nccl-library=%d\n%swall %s\n" % (library, rows, wall)


def script(path, text):
    path.write_text("#!/bin/sh\n" + text)
    path.chmod(0o755)


def test_all_passes_from_a_moved_folder_and_is_labelled(lab, check):
    moved = lab.folder / "with space"
    shutil.copytree(str(FOLDER), str(moved / "gpu-check"))
    (moved / "bin").symlink_to(BIN)
    # An NCCL too old for a flag is no fault of Muster's, and the user's settings do not leak in.
    run = check(code=0, script=moved / "gpu-check" / "gpu-check", MUSTER_BIN="",
                STANDIN_NCCL_VERSION="22605", NCCL_HOSTID="same", NCCL_TESTS_MIN_BW="9999")
    assert "gpu-check passed [stand-in]: 15 ok, 0 failed, 4 skipped" in run.stdout
    assert run.stdout.count("[stand-in] (") == len(outcomes(run))
    assert not list(lab.folder.glob("tmp.*")), "the key is left behind"


def test_no_gpu_fails_plainly(check):
    run = check(code=1, STANDIN_DEVICES="0")
    assert "no usable GPU" in run.stderr and not outcomes(run)


def test_a_kernel_that_does_not_load_fails_and_the_rest_goes_on(check):
    run = check("kernel", "one-rank", code=1, STANDIN_NO_KERNEL="1")
    assert outcomes(run) == ["FAIL", "ok"]
    assert "did not load" in run.stdout and "failed: the check kernel" in run.stdout


def test_wrong_values_on_one_rank_of_four_fail(check):
    run = check("agents", code=1, STANDIN_FAULT="flip,rank=3")
    assert outcomes(run) == ["ok", "ok", "FAIL", "FAIL"]


def test_checking_nothing_is_no_pass(check):
    assert outcomes(check("compare", "all-gpus", code=1)) == ["skip", "skip"]
    assert "usage" in check("kernels", code=2).stderr


@pytest.mark.parametrize("edit, words", [
    ("sed '/float/s|  0 | N/A |g'", "wrong or unchecked"),
    ("grep -v Rank", "expected 1 ranks"),
    ("sed '/Out of bounds/q'", "expected 11 tables"),
])
def test_exit_0_with_a_short_or_unchecked_table_fails(lab, check, edit, words):
    folder = lab.folder / "bin"
    folder.mkdir()
    for name in "muster-agent", "muster-worker", "muster-kernel-check":
        (folder / name).symlink_to(BIN / name)
    script(folder / "muster", "'%s' all -g 1 -b 1K -e 1K -n 1 | %s\n" % (BIN / "muster", edit))
    assert words in check("one-rank", code=1, MUSTER_BIN=str(folder)).stdout


def test_a_signal_leaves_no_agent(check):
    run = check("flags", code=None)
    run.wait_for(lambda: outcomes(run), "the first step")
    started = children(run.pid)
    assert len(started) >= 4
    run.process.terminate()
    run.expect(143)
    assert not any(map(is_running, started))


def test_a_reference_with_other_times_fails(lab, check):
    (lab.folder / "build").mkdir()
    rows = table(1e9, sizes=[8 << i for i in range(18)]).rsplit("wall", 1)[0]
    script(lab.folder / "build" / "all_reduce_perf", "cat <<END\n%sEND\n" % rows)
    run = check("compare", code=1, NCCL_TESTS_DIR=str(lab.folder))
    assert "1 of 1 times from 1 MiB up differ" in run.stdout
    assert "tests the harness only" in run.stdout


@pytest.mark.parametrize("gpu_count, ours, complaint", [
    (2, [table(101.9), table(98.1), table(500, wall=9)], None),
    (1, [table(100, in_place=1)], None),
    (2, [table(100, in_place=52)], "1 of 2 times"),
    (1, [table(102.1)], "1 of 1 times"),
    (1, [table(97.9)], "1 of 1 times"),
    (1, [table(100, wall=2.0)], "did not finish sooner"),
    (1, [table(100, library=22707)], "different NCCLs"),
    (1, [table(100, sizes=[1 << 20])], "one row of 1024 bytes"),
    (1, [table(100, sizes=[])], "no row of 1 MiB"),
])
def test_the_comparison(lab, gpu_count, ours, complaint):
    words = []
    for number, text in enumerate([table(100, wall=2.0)] + ours):
        (lab.folder / str(number)).write_text(text)
        words += ["who=muster" if number else "who=reference", number]
    run = lab.program("awk", "-v", "gpus=%d" % gpu_count, "-f", FOLDER / "compare.awk", *words)
    assert (complaint or "whole checked sweep") in run.expect(1 if complaint else 0).stdout


def test_the_comparison_reads_the_real_layout(lab, shared):
    first = (shared / "nccl-tests" / "text-output.txt").read_text().split("\n\n")[0]
    (lab.folder / "ours").write_text(first + "\nwall 1\n")
    (lab.folder / "theirs").write_text(first + "\nwall 2\n")
    run = lab.program("awk", "-v", "gpus=4", "-f", FOLDER / "compare.awk",
                      "who=muster", "ours", "who=reference", "theirs").expect(0)
    assert re.search(r"134217728 +104.95 +104.95 +\+0.0% +104.30 +104.30", run.stdout)
