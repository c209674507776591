"""The table, as the scripts that parse nccl-tests' read it; logs; and the output files."""
import json
import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import BIN, BUILD, table_rows

CPU = "--backend cpu"
TINY = "all_reduce -b 8 -e 64 -f 2 -n 2"
DECIMAL = r"\d+(\.\d+)?"


def hold_to_the_parsers(text, rows):
    lines = text.splitlines()

    def last(words):
        return max(i for i, line in enumerate(lines) if words in line)

    # SuperBench, and those that want rows of thirteen plain words.
    between = [line.split() for line in lines[last("out-of-place"):last("Out of bounds values")]
               if not line.startswith("#") and "NCCL" not in line]
    assert len(between) == rows
    for words in between:
        assert len(words) == 13
        assert all(re.fullmatch(DECIMAL, words[i]) for i in (0, 1, -8, -7, -6, -4, -3, -2))
    # AWS's health check.
    assert [line.split() for line in lines if re.match(r"\s+[0-9]", line)] == between
    # Azure's, DCGM and awk.
    footer, = [line for line in lines if "bandwidth" in line]
    assert re.fullmatch(DECIMAL, footer.split()[5]) and footer.split()[5] == footer.split()[-1]
    assert "FAILED" not in text
    assert text.count("out-of-place") == text.count("Out of bounds values") == 1
    at = lines.index(footer)
    assert [lines[at - 1], lines[at + 1]] == \
        ["# Out of bounds values : 0 OK", "# Wrong values : 0 OK"]
    # cloudai.
    assert re.search(r"on\s+\S+\s+device\s+0", text)


@pytest.mark.parametrize("words, rows", [
    ("all_reduce -b 8 -e 1M -f 8", 6), ("-np 1 alltoall -b 8 -e 8", 1),
    ("hypercube -b 8 -e 64 -f 8 -M 1 -z 2 -p 1 -J out.json", 2)])
def test_parsers_can_read_the_table(lab, words, rows):
    hold_to_the_parsers(lab.run(CPU, words).stdout, rows)


def test_a_link_runs_as_dcgm_calls_it(lab, gpus):
    run = lab.program(BUILD / "compat" / "all_reduce_perf", env=gpus).expect(0)
    hold_to_the_parsers(run.stdout, 1)
    assert run.stdout.count("#  Rank") == 1 and "nothing crossed" in run.stderr


def layout(text):
    """The table, with what differs from run to run masked but every column kept in its place."""
    shapes = []
    for line in text.strip().splitlines()[1:]:
        if line.startswith("#  Rank"):
            line = re.sub(r"Pid .* device +\d+ \[\w{4}:\w\w:\w\w\]", "", line)
        elif "bandwidth" in line or "memory usage" in line:
            line = re.sub(DECIMAL + "( [KMG]?B)?", "N", line)
        elif not line.startswith("#"):
            line = (line[:52], [word.end() for word in re.finditer(r"\S+", line)])
        shapes.append(line)
    return shapes


def test_the_layout_is_nccl_tests(lab, gpus, shared):
    examples = re.split(r"^\$ ", (shared / "nccl-tests/text-output.txt").read_text(), flags=re.M)
    assert len(examples) > 5
    for example in examples[1:]:
        command, expected = example.split("\n", 1)
        before, after = command.split("mpirun ")
        env = dict([word.split("=") for word in shlex.split(before)], STANDIN_OP_NS="1000000")
        run = lab.run(after, "-n 20", env=dict(gpus, **env), code=int("FAILED" in expected)) \
            if "-o all" not in after else \
            lab.run(after, env=dict(gpus, STANDIN_OP_NS="20000"))
        theirs = layout(expected)
        assert layout(run.stdout)[:len(theirs)] == theirs, command


def shape(value):
    if isinstance(value, dict):
        return [(key, shape(inner)) for key, inner in value.items()]
    return [shape(value[0])] if isinstance(value, list) else type(value)


def test_dash_j_has_nccl_tests_keys_and_types(lab, gpus, shared):
    lab.run("-np 2 -x NCCL_DEBUG=WARN all_reduce_perf -c 0 -b 1M -e 2M -f 2 -I 1 -J out.json",
            env=gpus)
    ours = json.loads((lab.folder / "out.json").read_text())
    assert shape(ours) == shape(json.loads((shared / "nccl-tests/output.json").read_text()))
    assert ours["env"] == ["NCCL_DEBUG=WARN"]


def test_dash_j_never_replaces_a_file_and_summarises_iterations(lab):
    (lab.folder / "out.json").write_text("old")
    run = lab.run(CPU, "all_reduce,reduce -b 1K -e 1K -n 10 -I 1 -K 2 -J out.json")
    assert (lab.folder / "out.json").read_text() == "old"
    assert re.findall("Writing JSON output to (.*)", run.stdout) == ["out.json.0", "out.json.1"]
    each = json.loads((lab.folder / "out.json.1").read_text())["results"][0]["in_place_per_iter"]
    assert each["times_us"] == [max(pair) for pair in zip(*each["per_process_max_times_us"])]
    kept = sorted(each["times_us"][2:])
    assert [each[key] for key in ("min_us", "p50_us", "p99_us")] == [kept[0], kept[4], kept[7]]
    assert each["avg_us"] == pytest.approx(sum(kept) / 8)


def test_the_record_on_stdout_replaces_the_table_and_the_logs(lab, gpus):
    run = lab.run("--json - -np 2 -x NCCL_DEBUG=INFO", TINY, env=gpus)
    assert run.record["status"] == "passed" and "NCCL INFO" in run.stderr


def test_nccl_lines_arrive_whole_and_never_inside_a_row(lab, gpus):
    env = dict(gpus, STANDIN_FAULT="flood,lines=300")
    run = lab.run(lab.reach(lab.agents(2, env=env), 2), "-x NCCL_DEBUG=INFO", TINY)
    logged = [line for line in run.stdout.splitlines() if "NCCL INFO" in line]
    assert len(logged) > 4 * 300
    assert all(re.match(r"\S+:\d+:\d+ \[\d\] NCCL INFO", line) and line.count("NCCL INFO") == 1
               for line in logged)
    hold_to_the_parsers(run.stdout, 4)


def test_logs_are_saved_on_the_coordinators_side(lab, gpus):
    run = lab.run(lab.reach(lab.agents(2, env=gpus), 2), "--log-dir logs/new -x NCCL_DEBUG=INFO",
                  "-x NCCL_DEBUG_FILE=debug.%h.%p", TINY)
    assert "NCCL INFO" not in run.stdout
    for rank in run.record["ranks"]:
        saved = (lab.folder / "logs/new/{host}.device{device}.log".format(**rank)).read_text()
        assert ":%d:" % rank["pid"] in saved
        assert (lab.folder / "debug.{host}.{pid}".format(**rank)).read_text() == saved
    assert len(list(lab.folder.glob("debug.*"))) == 4


def test_a_hosts_text_cannot_drive_the_terminal(lab, gpus):
    agent = lab.agent("--name", "a\x1b[2Jb", env=dict(gpus, STANDIN_FAULT="garble;crash,bytes=64"))
    run = lab.run(lab.reach([agent], 2), "-x NCCL_DEBUG=INFO", TINY, code=3)
    assert "\\x1b" in run.stdout and "\\x1b" in run.stderr
    assert not re.search("[^\n -~]", run.stdout + run.stderr + agent.stderr)
    assert run.record["hosts"][0]["agent_name"] == "a\\x1b[2Jb"


def test_a_flood_of_log_lines_is_bounded_and_reported(lab, gpus):
    """Nothing reads stdout, so the lines cannot all be kept. The error ends the run."""
    agent = lab.agent(env=dict(gpus, STANDIN_FAULT="flood,at=enqueue,lines=800000,bytes=8,nth=1 "
                                                   "error,bytes=16"))
    run = lab.start(lab.reach([agent], 1), "-x NCCL_DEBUG=INFO", TINY, stdout=subprocess.PIPE)
    run.wait_for(run.record_path.exists, "the record")
    assert run.findings("log-dropped")
    run.wait_for(lambda: "injected error" in run.stderr, "the error, though stdout is blocked")
    run.signal(signal.SIGTERM)
    run.expect(3).process.stdout.close()
    with open("/proc/%d/status" % agent.pid) as status:
        peak = int(re.search(r"VmHWM:\s+(\d+)", status.read()).group(1))
    assert peak < 64 << 10 or "ASAN_OPTIONS" in lab.env


@pytest.mark.parametrize("words", [
    "--json missing/out.json", "--json output", "--json /proc/version/x", "-J missing/out.json",
    "--log-dir key/logs"])
def test_an_unwritable_file_is_refused_before_the_run(lab, words):
    agent, = lab.agents(1)
    run = lab.run(lab.reach([agent]), CPU, TINY, words, code=2)
    assert words.split()[1] in run.stderr and run.stdout == ""
    assert agent.stderr.count("\n") == 1


def test_a_disk_that_fills_never_costs_the_previous_file(lab):
    (lab.folder / "out.json").write_text("previous")
    with open(os.devnull, "w") as nowhere:
        run = lab.run(CPU, TINY, "--json out.json", code=3, stdout=nowhere,
                      prefix=["prlimit", "--fsize=1000"])
    assert "cannot write out.json" in run.stderr
    assert (lab.folder / "out.json").read_text() == "previous"
    assert sorted(path.name for path in lab.folder.iterdir()) == ["key", "out.json", "output"]


def test_a_full_stdout_is_an_error(lab):
    with open("/dev/full", "w") as full:
        assert "No space left" in lab.run(CPU, TINY, code=3, stdout=full).stderr


def test_the_record_on_a_redirected_stdout_or_a_pipe_loses_nothing(lab):
    run = lab.run(CPU, TINY, "--json /dev/stdout")
    assert len(run.rows) == 4 and '"status": "passed"' in run.stdout
    os.mkfifo(str(lab.folder / "pipe"))
    run = lab.start(CPU, TINY, "--json pipe")
    assert json.loads((lab.folder / "pipe").read_text())["status"] == "passed"
    run.expect(0)


def test_the_reader_of_a_named_pipe_gets_every_line_of_the_csv(lab):
    os.mkfifo(str(lab.folder / "pipe"))
    run = lab.start(CPU, TINY, "--csv pipe")
    assert len((lab.folder / "pipe").read_text().splitlines()) == 1 + 4
    run.expect(0)


def test_the_record_follows_a_link_and_keeps_the_mode(lab):
    (lab.folder / "real").write_text("previous")
    (lab.folder / "real").chmod(0o640)
    (lab.folder / "link").symlink_to("real")
    assert len(table_rows(lab.run(CPU, TINY, "--json link").stdout)) == 4
    assert (lab.folder / "link").is_symlink()
    assert json.loads((lab.folder / "real").read_text())["status"] == "passed"
    assert (lab.folder / "real").stat().st_mode & 0o777 == 0o640


def test_a_dry_run_prints_the_placement(lab):
    run = lab.program(BIN / "muster", *"--dry-run -H a:2,b -x A=1 all_reduce -g 4".split())
    assert re.findall(r"^(\w) +(\d) ranks", run.expect(0).stdout, re.M) == [("a", "8"), ("b", "4")]
    assert "A=1" in run.stdout


def test_a_terminal_sees_progress_and_a_file_does_not(lab, gpus):
    env = dict(gpus, STANDIN_FAULT="hang,at=comm", TERM="xterm")
    ours, theirs = os.openpty()
    unwatched = lab.start("all_reduce -g 1", env=env)
    watched = lab.start("all_reduce -g 1", env=env, stdout=theirs,
                        prefix=["sh", "-c", 'exec "$@" 2>&1', "sh"])
    os.close(theirs)
    seen = b""
    while b"working (connect)" not in seen:
        seen += os.read(ours, 4096)
    for run in (watched, unwatched):
        run.signal(signal.SIGINT)
        run.expect(130)
    os.close(ours)
    assert "working" not in unwatched.stderr
