# The transport without the backend table, for whatever else is built on it.
COMM_SOURCES := $(filter-out %/backend.c %/machine.c,$(wildcard bench/backends/cpu/*.c))
