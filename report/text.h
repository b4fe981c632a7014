/* Findings as a person reads them. */
#pragma once

#include "report/template.h"

#include <stdbool.h>

text_writer text_write_finding;
text_writer text_write_summary;  /* a finding without stacks, for formats that have their own */
text_writer text_write_tests;    /* the jobs of a finding, if the report has several */
text_writer text_write_location; /* of a frame: "src/mesh.c:88", or "app+0x11a9" */
/* A resolved position record: "SIGTERM found ranks 0-2 in MPI_Recv, at solve (a.c:9) < ..." */
text_writer text_write_position;

/* The template for a frame's location without folders. */
const char *text_short_location(const json_t *frame);

/* To standard error, in one write, so that ranks do not interleave. */
void text_print_finding(const json_t *finding);

/* The same in one line, for a finding whose cause has been printed. */
void text_print_consequence(const json_t *finding, const json_t *cause);

/* A template, to be filled from the finding, for the label of its first stack. */
const char *text_stack_label(const json_t *finding);

/* False if the rank of a related stack goes without saying. */
bool text_related_needs_rank(const json_t *finding, const json_t *related);
