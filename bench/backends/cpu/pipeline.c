/* Two cursors go through the pieces: one makes each piece's bytes, and one, at most PIPELINE_DEPTH
 * pieces behind, sends them. A rank can always make the piece after the one that it is sending,
 * which is the one that its predecessor is sending, so a ring of them cannot lock up. */
#include "bench/backends/cpu/pipeline.h"

#include <string.h>

struct slot {
    struct piece piece;
    char *data;
    size_t made, sent;
};

struct pipeline {
    const struct operation *op;
    int previous, next;
    struct slot slots[PIPELINE_DEPTH];
    size_t planned, making, sending; /* piece numbers */
    size_t landed;                   /* bytes of an element that has not all arrived */
};

static void pipeline_add(struct pipeline *pipeline, struct piece piece)
{
    const struct operation *op = pipeline->op;
    size_t index = pipeline->planned++ % PIPELINE_DEPTH;
    struct slot *slot = &pipeline->slots[index];
    *slot = (struct slot){.piece = piece, .data = piece.output};
    if (piece.output)
        return;
    if (piece.receives || op->reducer.multiply) {
        slot->data = op->scratch + index * PIPELINE_PIECE_BYTES;
    } else {
        slot->data = (char *)piece.input;
        slot->made = piece.bytes;
    }
}

/* Returns the bytes that it got on with, which is 0 if it must wait for the previous rank. */
static ssize_t pipeline_make(struct pipeline *pipeline, struct slot *slot, struct error *err)
{
    const struct operation *op = pipeline->op;
    const struct piece *piece = &slot->piece;
    size_t wanted = MIN(piece->bytes - slot->made, MESH_BURST_BYTES);
    char *to = slot->data + slot->made;
    if (!piece->receives) {
        reducer_prepare(&op->reducer, to, piece->input + slot->made, wanted);
        slot->made += wanted;
        return (ssize_t)wanted;
    }

    char *landing = piece->input ? op->scratch + PIPELINE_DEPTH * PIPELINE_PIECE_BYTES : to;
    struct comm_transfer receive = {false, pipeline->previous, landing + pipeline->landed,
                                    wanted - pipeline->landed};
    ssize_t moved = mesh_move(op->mesh, &receive, err);
    if (moved <= 0)
        return moved;
    size_t whole = pipeline->landed + moved;
    if (piece->input) {
        pipeline->landed = whole % op->element;
        whole -= pipeline->landed;
        reducer_add_input(&op->reducer, to, landing, piece->input + slot->made, whole);
        if (piece->output)
            reducer_finish(&op->reducer, to, whole);
        memmove(landing, landing + whole, pipeline->landed);
    }
    slot->made += whole;
    return moved;
}

/* The slot to make more of, or NULL. */
static struct slot *pipeline_to_make(struct pipeline *pipeline)
{
    for (; pipeline->making < pipeline->planned; pipeline->making++) {
        struct slot *slot = &pipeline->slots[pipeline->making % PIPELINE_DEPTH];
        if (slot->made < slot->piece.bytes)
            return slot;
    }
    return NULL;
}

/* The slot that has bytes ready to send, or NULL. */
static struct slot *pipeline_to_send(struct pipeline *pipeline)
{
    for (; pipeline->sending < pipeline->planned; pipeline->sending++) {
        struct slot *slot = &pipeline->slots[pipeline->sending % PIPELINE_DEPTH];
        if (slot->piece.sends && slot->sent < slot->made)
            return slot;
        if (pipeline->sending == pipeline->making)
            break;
    }
    return NULL;
}

/* Gives each cursor a turn, and waits if neither could move. */
static int pipeline_turn(struct pipeline *pipeline, struct error *err)
{
    struct mesh *mesh = pipeline->op->mesh;
    struct slot *making = pipeline_to_make(pipeline);
    size_t retired = pipeline->sending;
    struct slot *sending = pipeline_to_send(pipeline);
    struct pollfd fds[3];
    size_t waiting = 0;
    ssize_t sent = 0, made = 0;
    if (sending) {
        struct comm_transfer send = {true, pipeline->next, sending->data + sending->sent,
                                     sending->made - sending->sent};
        if ((sent = mesh_move(mesh, &send, err)) < 0)
            return -1;
        sending->sent += sent;
        fds[waiting++] = mesh_interest(mesh, pipeline->next, true);
    }
    if (making) {
        if ((made = pipeline_make(pipeline, making, err)) < 0)
            return -1;
        fds[waiting++] = mesh_interest(mesh, pipeline->previous, false);
    }
    if (sent || made || pipeline->sending != retired)
        return 0;
    return mesh_wait(mesh, fds, waiting, err);
}

int pipeline_run(const struct operation *op, pipeline_plan *plan, size_t count, struct error *err)
{
    struct pipeline pipeline = {.op = op,
                                .previous = algorithm_step(op, op->rank, -1),
                                .next = algorithm_step(op, op->rank, 1)};
    while (pipeline.sending < count) {
        while (pipeline.planned < MIN(count, pipeline.sending + PIPELINE_DEPTH))
            pipeline_add(&pipeline, plan(op, pipeline.planned));
        if (pipeline_turn(&pipeline, err) < 0)
            return -1;
    }
    return 0;
}
