/* The release, and the versions of the formats that outlive it. */
#pragma once

#define MUSTER_VERSION "0.1.0"
#define PROTOCOL_VERSION 1
#define RECORD_FORMAT 1
#define DEFAULT_PORT 29700
