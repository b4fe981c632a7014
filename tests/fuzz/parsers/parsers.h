#pragma once

#include "tests/fuzz/fuzz.h"

fuzz_parser fuzz_options, fuzz_suppressions, fuzz_launch_line, fuzz_shell, fuzz_traceback;
