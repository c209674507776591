# Each test_*.c here is one cmocka program; the other .c files are helpers for all of them.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
ALL_LIBRARIES := $(patsubst %,$(BUILD)/lib/lib%.a,coord agent bench proto)

$(BUILD)/lib/libunit.a: $(UNIT_HELPERS)
$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/lib/libunit.a $(ALL_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -lcmocka $(NET_LIBS) $(JSON_LIBS) $(SYSTEM_LIBS) -o $@

# Never made, so it always runs. Several may run at once, so each speaks only when it has ended.
# EMULATOR starts a program that was built for another machine.
$(BUILD)/%.passed: $(BUILD)/%
	@$(EMULATOR) $< >$<.log 2>&1 || { cat $<.log; echo "FAILED: $<"; exit 1; }
	@echo "$<:" $$(sed -nE 's/^\[  (PASSED|SKIPPED) +\] ([0-9]+) test.*/\2 \L\1/p' $<.log)

.PHONY: test-unit
test-unit: $(UNIT_TESTS:=.passed)
