"""The pods that each controller makes of a manifest in deploy/kubernetes/, and a kubelet for them.
Each function names the source that it follows."""
import copy
import os
import re

import yaml

from harness import BIN, ROOT
from machines import Machine, standin_gpus

MANIFESTS = ROOT / "deploy" / "kubernetes"
INDEX = "batch.kubernetes.io/job-completion-index"
UID = "0f8fad5b-d9cb-469f-a165-70867728950e"
# What NVIDIA's image sets, of the variables that Muster looks at.
IMAGE_ENV = {"NCCL_VERSION": "2.25.1-1", "NVIDIA_VISIBLE_DEVICES": "all"}


def load(name):
    """A manifest's objects, by kind."""
    return {each["kind"]: each for each in yaml.safe_load_all((MANIFESTS / name).read_text())}


def make_pod(template, name, labels=(), annotations=(), env=()):
    pod = copy.deepcopy(template)
    metadata = pod.setdefault("metadata", {})
    metadata["name"] = name
    metadata.setdefault("labels", {}).update(labels)
    metadata.setdefault("annotations", {}).update(annotations)
    pod["spec"]["containers"][0].setdefault("env", []).extend(
        {"name": key, "value": value} for key, value in dict(env).items())
    return pod


def volcano_pods(job):
    """Volcano's pkg/controllers/job: createJobPod, and the env and svc plugins."""
    name, plugins = job["metadata"]["name"], job["spec"]["plugins"]
    names = {task["name"]: ["%s-%s-%d" % (name, task["name"], i) for i in range(task["replicas"])]
             for task in job["spec"]["tasks"]}
    shared, files, made = {}, {}, []
    for task, members in names.items():
        stem, hosts = task.replace("-", "_"), ["%s.%s" % (each, name) for each in members]
        shared["VC_%s_HOSTS" % stem.upper()] = ",".join(hosts)
        shared["VC_%s_NUM" % stem.upper()] = str(len(hosts))
        files[stem + ".host"] = "\n".join(hosts)
    for task in job["spec"]["tasks"]:
        for index, member in enumerate(names[task["name"]]):
            env = dict(shared if "svc" in plugins else {})
            if "env" in plugins:
                env.update(VC_TASK_INDEX=str(index), VK_TASK_INDEX=str(index))
            pod = make_pod(task["template"], member, {"volcano.sh/job-name": name},
                           {"scheduling.k8s.io/group-name": name + "-" + UID}, env)
            if "svc" in plugins:
                pod["spec"].update(hostname=member, subdomain=name)
                pod["spec"]["volumes"].append({"name": "svc", "files": dict(files, **shared)})
                pod["spec"]["containers"][0]["volumeMounts"].append(
                    {"name": "svc", "mountPath": "/etc/volcano"})
            made.append(pod)
    return made


def indexed_pods(job):
    """Kubernetes' Job controller. tests/schedulers/ uses the real one."""
    name, made = job["metadata"]["name"], []
    assert job["spec"]["completionMode"] == "Indexed"
    for index in map(str, range(job["spec"]["parallelism"])):
        pod = make_pod(job["spec"]["template"], "%s-%s-x7k2p" % (name, index),
                       {"batch.kubernetes.io/job-name": name, INDEX: index,
                        "batch.kubernetes.io/controller-uid": UID},
                       {INDEX: index}, {"JOB_COMPLETION_INDEX": index})
        pod["spec"]["hostname"] = "%s-%s" % (name, index)
        made.append(pod)
    return made


def trainer_job(objects):
    """The Job that comes of a TrainJob: Trainer's torch and jobset plugins, then JobSet's webhook
    and constructJob."""
    runtime, train = objects["TrainingRuntime"], objects["TrainJob"]
    assert train["spec"]["runtimeRef"] == {"name": runtime["metadata"]["name"],
                                           "kind": runtime["kind"]}
    name, trainer = train["metadata"]["name"], train["spec"]["trainer"]
    replicated, = runtime["spec"]["template"]["spec"]["replicatedJobs"]
    job = copy.deepcopy(replicated["template"])
    job.update(apiVersion="batch/v1", kind="Job")
    job["metadata"]["name"] = "%s-%s-0" % (name, replicated["name"])
    job["spec"].update(completionMode="Indexed", completions=trainer["numNodes"],
                       parallelism=trainer["numNodes"])
    job["spec"]["template"]["spec"]["subdomain"] = name
    container, = job["spec"]["template"]["spec"]["containers"]
    assert job["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"] == "trainer"
    assert container["name"] == "node" and "torch" in runtime["spec"]["mlPolicy"]
    container.update({key: trainer[key] for key in ("image", "command", "args") if key in trainer})
    container["env"] += [
        {"name": "PET_NNODES", "value": str(trainer["numNodes"])},
        {"name": "PET_NPROC_PER_NODE", "value": "auto"},
        {"name": "PET_NODE_RANK",
         "valueFrom": {"fieldRef": {"fieldPath": "metadata.annotations['%s']" % INDEX}}},
        {"name": "PET_MASTER_ADDR", "value": "%s-node-0-0.%s" % (name, name)},
        {"name": "PET_MASTER_PORT", "value": "29500"}]
    return job


def field(pod, path):
    """The downward API."""
    found = re.fullmatch(r"(\w+)\.(\w+)(?:\['(.*)'\])?", path)
    value = pod[found.group(1)][found.group(2)]
    return value[found.group(3)] if found.group(3) else value


def own_env(pod):
    return {each["name"]: each["value"] if "value" in each
            else field(pod, each["valueFrom"]["fieldRef"]["fieldPath"])
            for each in pod["spec"]["containers"][0]["env"]}


def expand(words, env):
    return [re.sub(r"\$\((\w+)\)", lambda found: env.get(found.group(1), found.group(0)), word)
            for word in words]


def project(folder, files, mode):
    """A Secret or ConfigMap as a kubelet lays it out: each file is two links away."""
    real = folder / "..2026_01_01_00_00_00.1"
    real.mkdir(parents=True)
    (folder / "..data").symlink_to(real.name)
    for name, text in files.items():
        (real / name).write_text(text)
        (real / name).chmod(mode)
        (folder / name).symlink_to("..data/" + name)
    return folder


class Kubelet:
    """Runs pods, each on the machine that its nodeName gives: gpu0, gpu1 and so on."""

    def __init__(self, lab, network):
        self.lab, self.network = lab, network
        self.secrets = {"muster-key": {"key": lab.key.read_text()}}
        self.machines, self.records = [], []

    def _mount(self, machine, pod):
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in pod["spec"]["containers"][0]["volumeMounts"]:
            volume, path = volumes[mount["name"]], mount["mountPath"]
            if path == "/dev/shm":
                assert volume["emptyDir"]["medium"] == "Memory"
                machine.shm = volume["emptyDir"]["sizeLimit"].rstrip("i")
                continue
            secret = volume.get("secret", {})
            mode = secret.get("defaultMode", 0o644)
            if "fsGroup" in pod["spec"].get("securityContext", {}):
                mode |= 0o440
            machine.mounts[path] = project(
                machine.folder / mount["name"],
                self.secrets[secret["secretName"]] if secret else volume["files"], mode)

    def start(self, pod, more_env=()):
        spec, container = pod["spec"], pod["spec"]["containers"][0]
        node = spec["nodeName"]
        name = node if spec.get("hostNetwork") else spec["hostname"]
        machine = Machine(self.lab, self.network, int(node[len("gpu"):]), name)
        self.machines.append(machine)
        if "subdomain" in spec:
            self.records.append(("%s.%s" % (name, spec["subdomain"]), machine.address))
        self._mount(machine, pod)
        own = own_env(pod)
        env = dict(IMAGE_ENV, HOSTNAME=name, PATH="%s:%s" % (BIN, os.environ["PATH"]), **own)
        if env["NVIDIA_VISIBLE_DEVICES"] != "void":
            env.update(standin_gpus(node, 1))
        env.update(more_env)
        argv = expand(container["command"] + container.get("args", []), own)
        security = container["securityContext"]
        powers = "".join(",+" + each.lower() for each in security["capabilities"].get("add", []))
        return machine.start("prlimit", "--memlock=65536", "setpriv", "--no-new-privs",
                             "--reuid=%d" % security["runAsUser"], "--inh-caps=-all",
                             "--bounding-set=-all" + powers, *argv, env=env)

    def publish(self):
        """The headless Service's names resolve from now on."""
        for machine in self.machines:
            for record in self.records:
                machine.learn(*record)

    def run(self, pods, env_of=()):
        """Starts them, the first last, on a machine each unless they have one."""
        for index, pod in enumerate(pods):
            pod["spec"].setdefault("nodeName", "gpu%d" % index)
        programs = [self.start(pods[index], dict(env_of).get(index, {}))
                    for index in reversed(range(len(pods)))]
        self.publish()
        return programs[::-1]

    def close(self):
        for machine in self.machines:
            machine.close()
