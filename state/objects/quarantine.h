/* Moved to interpose/objects/quarantine.h. */
#pragma once
