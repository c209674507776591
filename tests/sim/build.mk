# The coordinator's and the agent's logic, on a simulated clock, network and workers.
# SIM_SCHEDULES=N tries N seeds of each kind; SIM_SEED=N replays one and prints its messages.

SIM_OBJECTS := $(call objects,$(filter-out tests/sim/test_%,$(wildcard tests/sim/*.c)))
SIM_TESTS := $(patsubst tests/sim/%.c,$(BUILD)/sim/%,$(wildcard tests/sim/test_*.c))

$(BUILD)/lib/libsim.a: $(SIM_OBJECTS)
$(SIM_TESTS): $(BUILD)/sim/%: $(BUILD)/obj/tests/sim/%.o \
		$(patsubst %,$(BUILD)/lib/lib%.a,sim coord agent proto)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -lcmocka $(NET_LIBS) $(JSON_LIBS) $(SYSTEM_LIBS) -o $@

.PHONY: test-sim
test-sim: $(SIM_TESTS)
	@set -e; for test in $^; do echo "== $$test"; $$test; done
