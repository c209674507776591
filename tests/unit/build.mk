# Each test_*.c here is one cmocka program; the other .c files are helpers for all of them.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
ALL_LIBRARIES := $(patsubst %,$(BUILD)/lib/lib%.a,coord agent bench proto)

$(BUILD)/lib/libunit.a: $(UNIT_HELPERS)
$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/lib/libunit.a $(ALL_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -lcmocka $(NET_LIBS) $(JSON_LIBS) $(SYSTEM_LIBS) -o $@

.PHONY: test-unit
test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do echo "== $$test"; $$test; done
