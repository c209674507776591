/* The agents of a run: reaching them, holding them, noticing their silence, and letting them go. */
#pragma once

#include "coord/run/atlas.h"
#include "coord/run/blame.h"
#include "coord/run/io.h"
#include "proto/message.h"

enum fleet_phase { FLEET_GATHERING, FLEET_HOLDING, FLEET_HELD, FLEET_STOPPING, FLEET_RELEASED };

struct fleet_host;

struct fleet {
    const struct job *job;
    const struct run_io *io;
    struct record *record;
    struct blame *blame;
    const char *who; /* how this run appears to others */
    bool is_survey;  /* it needs no more than a brief turn, beside whatever run holds the hosts */

    enum fleet_phase phase;
    struct atlas atlas;
    struct fleet_host *hosts;
    struct fleet_host **queue; /* those that answered, in the order in which holds are taken */
    size_t queue_length, asked;
    size_t outstanding; /* hosts for which this phase still waits */
    size_t unheard_by;
    int64_t started_at, phase_at, greeted_at, beat_at;
};

/* The members above `phase` are the caller's to set first. */
void fleet_start(struct fleet *fleet, int64_t now);
void fleet_free(struct fleet *fleet);

void fleet_opened(struct fleet *fleet, int host, int64_t now);
/* Returns true for a message that is about workers, and that the host is in a state to send. */
bool fleet_message(struct fleet *fleet, int host, const json_t *message, int64_t now);
void fleet_closed(struct fleet *fleet, int host, const char *why, bool final, int64_t now);
void fleet_tick(struct fleet *fleet, int64_t now);

/* Sends a heartbeat to every agent now. */
void fleet_beat(struct fleet *fleet, int64_t now);

bool fleet_holds(const struct fleet *fleet, int host);

/* Takes over the message, and drops it if the host has gone. */
void fleet_send(struct fleet *fleet, int host, json_t *message);

/* Has every worker killed. The phase becomes FLEET_RELEASED once the agents are free, or in 5 s. */
void fleet_stop(struct fleet *fleet, int64_t now);
