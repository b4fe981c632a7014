#pragma once

#include "checks/files/verdict.h"

void file_race_report(const struct file_judge *judge, const struct file_race *race);
