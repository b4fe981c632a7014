#pragma once

#include "state/descriptors.h"

/* The model of one of the call's datatype arguments, or NULL. */
const struct datatype *datatypes_model_of(const struct general *general, enum argument id);
