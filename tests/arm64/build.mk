# Cross-builds for aarch64 in $(BUILD)/arm64, on Debian.
#
#   make test-arm64   the unit tests, the simulation and the tests here, under qemu-user
#   make dist-arm64   the tarball

ARM64 := $(BUILD)/arm64
ARM64_SYSROOT := $(abspath $(ARM64))/sysroot
ARM64_EMULATED := $(abspath $(ARM64))/emulated
ARM64_TOOL := aarch64-linux-gnu-
# nccl.h is the same for every machine, and its package puts it in /usr/include.
ARM64_FLAGS = -s $(AGAIN) BUILD=$(ARM64) WERROR=1 SANITIZE= \
	CC='$(ARM64_TOOL)gcc --sysroot=$(ARM64_SYSROOT) -idirafter /usr/include' \
	AR=$(ARM64_TOOL)ar LD=$(ARM64_TOOL)ld OBJCOPY=$(ARM64_TOOL)objcopy \
	EMULATOR=$(ARM64_EMULATED)/emulate

$(ARM64_SYSROOT): tests/arm64/sysroot.sh
	@$< $@

$(ARM64_EMULATED)/emulate: tests/arm64/emulate.sh $(ARM64_SYSROOT)
	install -D $(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1 $(@D)/loader
	$(foreach name,$(notdir $(PROGRAMS)),ln -sf emulate $(@D)/$(name) &&) install $< $@

# Emulation is slow, so the simulation tries fewer seeds than in make test.
.PHONY: test-arm64 dist-arm64
test-arm64:
	@scripts/packages.sh build test arm64
	@$(MAKE) -s $(AGAIN) all standins $(ARM64_EMULATED)/emulate
	@SIM_SCHEDULES=$${SIM_SCHEDULES:-100} $(MAKE) $(ARM64_FLAGS) all standins test-unit \
		$(SIM_TESTS:$(BUILD)/%=$(ARM64)/%.passed)
	@PYTHONPATH=tests/e2e $(PYTEST) tests/arm64

dist-arm64: $(ARM64_SYSROOT)
	@scripts/packages.sh build arm64
	@$(MAKE) $(ARM64_FLAGS) DIST_NAME=muster-$(VERSION)-aarch64 dist
