# Links that make muster answer to nccl-tests' program names, for tools that call those by name.

COMPAT_NAMES := $(addsuffix _perf,all_reduce all_gather reduce_scatter broadcast reduce alltoall \
	alltoallv gather scatter sendrecv hypercube)
COMPAT_LINKS := $(addprefix $(BUILD)/compat/,$(COMPAT_NAMES))

all: $(COMPAT_LINKS)

$(COMPAT_LINKS): | $(BUILD)/bin/muster
	@mkdir -p $(@D)
	ln -sf ../bin/muster $@
