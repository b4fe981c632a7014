/* What `mpiguard status` prints. Its length is bounded, however many ranks there are. */
#pragma once

#include "report/text.h"

text_writer status_write_job;
