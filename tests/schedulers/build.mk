# The files in deploy/ against real Slurm, Kubernetes and torchrun, in namespaces. Needs root on
# Debian. Kubernetes and PyTorch come from conda-forge, or from folders that KUBE_BIN and TORCH_BIN
# name; without them, those tests skip.

KUBE_BIN ?= $(BUILD)/conda/kubernetes/bin
TORCH_BIN ?= $(BUILD)/conda/torch/bin

$(BUILD)/conda/kubernetes/bin: CONDA_PACKAGES = kubernetes-server kubernetes-client etcd
$(BUILD)/conda/torch/bin: CONDA_PACKAGES = pytorch-cpu
$(BUILD)/conda/%/bin:
	@if command -v micromamba >/dev/null; then \
		micromamba create -y -q -p $(abspath $(@D)) -c conda-forge $(CONDA_PACKAGES); \
	else echo "No micromamba to install $(CONDA_PACKAGES)" >&2; fi

.PHONY: test-schedulers
test-schedulers: $(KUBE_BIN) $(TORCH_BIN)
	@scripts/packages.sh build test cluster
	@$(MAKE) -s $(AGAIN) all standins
	KUBE_BIN=$(abspath $(KUBE_BIN)) TORCH_BIN=$(abspath $(TORCH_BIN)) CUDA_ROOT=$(CUDA_ROOT) \
		PYTHONPATH=tests/e2e $(PYTEST) tests/schedulers
