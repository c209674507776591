"""A real Kubernetes control plane, on the loopback of a namespace: etcd, the API server, the
scheduler, and the controllers of Jobs, DaemonSets and endpoints. Its nodes are only objects."""
import json
import os
import time
from pathlib import Path

from harness import wait_until
from machines import Machine

KUBE_BIN = Path(os.environ.get("KUBE_BIN", "/nonexistent"))
RDMA = "rdma/rdma_shared_device_a"


class ControlPlane:
    def __init__(self, lab, network):
        self.folder = lab.folder
        self.machine = Machine(lab, network, None, "control")
        self.config = self.folder / "kubeconfig"

    def _daemon(self, name, *options):
        return self.machine.start(KUBE_BIN / name, *options)

    def start(self):
        folder, token = self.folder, os.urandom(16).hex()
        (folder / "tokens").write_text("%s,tester,1,system:masters\n" % token)
        self.config.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": "https://127.0.0.1:6443",
                "certificate-authority": str(folder / "certs" / "apiserver.crt")}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        self.machine.start("openssl", "genrsa", "-out", folder / "signing.key", "2048").expect(0)
        self._daemon("etcd", "--data-dir", folder / "etcd")
        server = self._daemon(
            "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
            "--advertise-address=" + self.machine.address, "--cert-dir", folder / "certs",
            "--service-cluster-ip-range=198.19.0.0/24", "--token-auth-file", folder / "tokens",
            "--service-account-issuer=test", "--service-account-key-file", folder / "signing.key",
            "--service-account-signing-key-file", folder / "signing.key",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
        server.wait_for(self._is_up, "the API")
        return self

    def _is_up(self):
        time.sleep(0.5)
        return self.kubectl("get", "namespace", "default").code == 0

    def start_controllers(self):
        common = ["--kubeconfig", self.config, "--leader-elect=false", "--secure-port=0"]
        self._daemon("kube-controller-manager", *common,
                     "--controllers=job,daemonset,endpointslice")
        self._daemon("kube-scheduler", *common)

    def kubectl(self, *argv):
        return self.machine.start(KUBE_BIN / "kubectl", "--kubeconfig", self.config, *argv).wait()

    def create(self, *objects):
        path = self.folder / "objects.json"
        path.write_text("\n".join(map(json.dumps, objects)))
        return self.kubectl("create", "--validate=strict", "-f", path)

    def add_nodes(self, count, gpus):
        room = {"cpu": "64", "memory": "512Gi", "pods": "110", "nvidia.com/gpu": gpus, RDMA: 63}
        self.create(*[{
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": "gpu%d" % i, "labels": {"kubernetes.io/hostname": "gpu%d" % i,
                                                         "nvidia.com/gpu.present": "true"}},
            "spec": {"taints": [{"key": "nvidia.com/gpu", "value": "yes", "effect": "NoSchedule"}]},
            "status": {"capacity": room, "allocatable": room}} for i in range(count)]).expect(0)

    def await_objects(self, kind, selector, condition):
        def found():
            time.sleep(0.3)
            items = json.loads(
                self.kubectl("get", kind, "-l", selector, "-o", "json").expect(0).stdout)["items"]
            return condition(items) and items
        return wait_until(found, "%s of %s" % (kind, selector))

    def await_placed(self, selector, count):
        pods = self.await_objects("pods", selector, lambda items: count == sum(
            "nodeName" in pod["spec"] for pod in items))
        return sorted(pods, key=lambda pod: pod["metadata"]["name"])

    def set_status(self, pod, **status):
        self.kubectl("patch", "pod", pod["metadata"]["name"], "--subresource=status",
                     "--type=merge", "-p", json.dumps({"status": status})).expect(0)
