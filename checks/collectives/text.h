/* Text of bounded length, as ranks send it to each other when they describe a mismatch. */
#pragma once

#include "checks/report.h"

#include <stdio.h>
#include <string.h>

/* Appends to a string in an array, and cuts off what does not fit. */
#define TEXT_APPEND(array, ...)                                                                    \
    (void)snprintf((array) + strlen(array), sizeof(array) - strlen(array), __VA_ARGS__)
