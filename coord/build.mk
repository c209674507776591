# Links that make muster answer to the names of nccl-tests' and hccl_test's programs.

COMPAT_NAMES := $(addsuffix _perf,all_reduce all_gather reduce_scatter broadcast reduce alltoall \
	alltoallv gather scatter sendrecv hypercube) \
	$(addsuffix _test,all_reduce all_gather reduce_scatter broadcast reduce alltoall alltoallv scatter \
	all_gatherv reduce_scatterv alltoallvc)
COMPAT_LINKS := $(addprefix $(BUILD)/compat/,$(COMPAT_NAMES))

all: $(COMPAT_LINKS)

$(COMPAT_LINKS): | $(BUILD)/bin/muster
	@mkdir -p $(@D)
	ln -sf ../bin/muster $@
