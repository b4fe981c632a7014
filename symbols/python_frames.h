/* Reads the calling thread's Python frames straight from the interpreter's memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PYTHON_DEPTH_MAX = 12 };

/* False if the layout of this interpreter is not known. */
bool python_frames_prepare(void);

/* Gives virtual frames, innermost first, and returns how many. It runs no Python code, and needs
 * neither the interpreter's lock nor its heap, so an allocator hook may call it. */
unsigned python_frames_read(const void *frames[PYTHON_DEPTH_MAX]);

/* The virtual frame for a line; NULL for code that the interpreter runs for its own ends. */
const void *python_frame_at(const char *file, const char *function, int line);

/* Writes up to four bytes of UTF-8, in which Python's stand-ins for the undecodable bytes of a path
 * are those bytes. Returns their end. */
char *python_encode_letter(char *end, uint32_t letter);
