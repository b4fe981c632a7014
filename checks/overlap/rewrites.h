#pragma once

#include "checks/overlap/overlap.h"
