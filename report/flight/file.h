/* This process's flight recorder, and the file beside its log that backs it. */
#pragma once

#include "report/flight/layout.h"

/* Plain memory until flight_attach, and again in a forked child. Its address never changes. */
extern struct flight *flight;

/* Before all else. NULL if there is no memory. */
struct flight *flight_create(void);

/* Gives the recorder its file, unless it has one. True if the file is new, and so has no notes. */
bool flight_attach(void);

/* NULL if there is no file. */
const char *flight_path(void);

/* Removes the file, and the last answer. Async-signal-safe. */
void flight_remove(void);

/* A slot for a thread; NULL if memory has run out. One thread at a time. */
struct flight_thread *flight_add_thread(void);

/* Appends a note. `data` has `note.data_size` bytes. Async-signal-safe. */
void flight_add_note(struct flight_note note, const void *data);

/* Notes the objects that have been loaded since the last time. */
void flight_note_objects(void);

/* A frame that is a line of a script means nothing to a reader without this. Async-signal-safe. */
void flight_note_frame(const void *frame);

/* Async-signal-safe. */
void flight_store_sample(struct flight_thread *thread, const struct flight_sample *sample);

/* For the handler of SIGBUS. If the file has failed, as when someone has cut it short, the recorder
 * goes on without it, and the result is true. */
bool flight_take_fault(const void *address);
