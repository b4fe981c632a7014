#pragma once

#include "state/order/actor.h"

#define rma_lock order_lock
