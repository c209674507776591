/* Finds groups that will never answer though their hosts are well, and says who was where. */
#pragma once

#include "coord/run/team.h"

void watch_team(struct team *team);
