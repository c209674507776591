# The hccl backend declares what it calls, so it is built everywhere.
BENCH_SOURCES += $(wildcard bench/backends/hccl/*.c)
