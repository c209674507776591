/* Tells systemd how the agent is doing. Outside a Type=notify unit these do nothing. */
#pragma once

#include <uv.h>

/* Says that the agent is ready. Where the unit has a watchdog, feeds it from a timer on `loop`, so
 * that a stuck loop gets the agent restarted. The timer does not keep the loop alive. */
void notify_start(uv_loop_t *loop);

/* Says that the agent is stopping, and closes the timer. */
void notify_stop(void);
