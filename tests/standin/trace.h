/* The calls that a process made, one a line, in $STANDIN_TRACE/PID. */
#pragma once

#include <stdio.h>

extern FILE *trace_file;

/* The arguments are evaluated only when tracing. */
#define TRACE(format, ...)                                                                         \
    (trace_file ? (void)fprintf(trace_file, format "\n", ##__VA_ARGS__) : (void)0)
