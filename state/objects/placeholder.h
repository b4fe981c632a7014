/* The former name of communicator_pending_duplications. */
#pragma once

#include "state/objects/communicator.h"

#define placeholder_pending_duplications communicator_pending_duplications
