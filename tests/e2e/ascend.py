"""Pretended Ascend hosts, for the tests of the hccl backend and of the survey."""
from harness import BUILD

LIBRARIES = BUILD / "standin-ascend"
VARIANTS = {"all_gatherv": "HcclAllGatherV", "reduce_scatterv": "HcclReduceScatterV",
            "alltoallvc": "HcclAlltoAllVC"}


def npus(**knobs):
    """The environment in which an agent, or a local run, sees the stand-in NPUs."""
    env = {"STANDIN_" + name.upper(): str(value) for name, value in knobs.items()}
    return dict(env, LD_LIBRARY_PATH=str(LIBRARIES))


def agents(lab, envs):
    return [lab.agent(listen="127.0.0.%d:0" % (i + 2), env=env) for i, env in enumerate(envs)]


def check(lab, envs):
    """muster check, which must fail, with operations slow enough to make the figures steady."""
    envs = [dict(env, STANDIN_FAULT=env.get("STANDIN_FAULT", "") + " slow,ms=5") for env in envs]
    run = lab.start("check --json check.json --size 64K --tolerance 90",
                    lab.reach(agents(lab, envs)))
    run.record_path = lab.folder / "check.json"
    return run.expect(1)


def assert_speaks_of_npus(run):
    said = run.stdout + run.stderr + str(run.record["findings"])
    assert [word for word in ("GPU", "NCCL", "CUDA", "nvidia", "NVLink") if word in said] == []
