# The stand-in GPU libraries. What is not particular to CUDA lies in this folder itself; the driver
# holds the one copy of its state, so the stand-in NCCL links against the driver.

STANDIN := $(BUILD)/standin
STANDIN_CUDA_SOURCES := $(filter-out %/corrupt.c,$(wildcard tests/standin/*.c tests/standin/cuda/*.c))
STANDIN_NCCL_SOURCES := tests/standin/corrupt.c $(wildcard tests/standin/nccl/*.c)

.PHONY: standins
ifeq ($(HAVE_NCCL),)
standins:
	@echo 'No stand-in GPU libraries are built: they need the CUDA Toolkit and nccl.h' >&2
else
STANDIN_LIBRARIES := $(STANDIN)/libcuda.so.1 $(STANDIN)/libnccl.so.2
standins: $(STANDIN_LIBRARIES) $(STANDIN)/libnvidia-ml.so.1 $(BUILD)/standin-probe

STANDIN_OBJECTS := $(call objects,$(STANDIN_CUDA_SOURCES) $(STANDIN_NCCL_SOURCES) \
	tests/standin/probe/probe.c)
$(STANDIN_OBJECTS): ALL_CPPFLAGS += $(CUDA_CPPFLAGS)
$(STANDIN_OBJECTS): $(NCCL_STAMP)

STANDIN_LINK = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),-Bsymbolic,--exclude-libs,ALL

$(STANDIN)/libcuda.so.1: $(call objects,$(STANDIN_CUDA_SOURCES)) $(BUILD)/lib/libproto.a
	@mkdir -p $(@D)
	$(STANDIN_LINK) $^ -o $@

$(STANDIN)/libnccl.so.2: tests/standin/nccl/exports.map \
		$(call objects,$(STANDIN_NCCL_SOURCES) $(COMM_SOURCES)) $(BUILD)/lib/libproto.a \
		$(STANDIN)/libcuda.so.1
	$(STANDIN_LINK) -Wl,--version-script,$^ -lm -o $@

$(STANDIN)/libnvidia-ml.so.1: $(call objects,tests/standin/nvml/nvml.c) $(BUILD)/lib/libproto.a \
		$(STANDIN)/libcuda.so.1
	$(STANDIN_LINK) $^ -o $@

$(BUILD)/standin-probe: $(call objects,tests/standin/probe/probe.c) $(STANDIN_LIBRARIES)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -ldl -o $@
endif
