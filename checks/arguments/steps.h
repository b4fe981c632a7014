/* The steps that rows in interpose/tables/ name. A check runs once the parameters have passed their
 * roles. interpose/tables/checks.list says what each is for. */
#pragma once

#include "state/descriptors.h"

void bsend_check_attach(struct general *general);
void bsend_check_other_buffer(struct general *general);
void communicators_check_intra(struct general *general);
void communicators_check_inter(struct general *general);
void communicators_check_create(struct general *general);
void communicators_check_create_group(struct general *general);
void communicators_check_split(struct general *general);
void communicators_check_intercomm_create(struct general *general);
void communicators_check_from_groups(struct general *general);
void communicators_check_string_tag(struct general *general);
void communicators_check_connect(struct general *general);
void communicators_check_spawn(struct general *general);
void communicators_check_spawn_multiple(struct general *general);
void datatypes_check_subarray(struct general *general);
void datatypes_check_darray(struct general *general);
void datatypes_check_class(struct general *general);
void datatypes_check_contents(struct general *general);
void datatypes_check_elements(struct general *general);
void environment_check_required(struct general *general);
void environment_check_named(struct general *general);
void environment_check_key(struct general *general);
void environment_check_entry(struct general *general);
void environment_check_string_query(struct general *general);
void environment_check_key_number(struct general *general);
void environment_check_error_string(struct general *general);
void files_check_open(struct general *general);
void files_check_resize(struct general *general);
void files_check_position(struct general *general);
void files_check_seek(struct general *general);
void files_check_view(struct general *general);
void groups_check_translation(struct general *general);
void groups_check_selection(struct general *general);
void packing_check_representation(struct general *general);
void topologies_check_dims(struct general *general);
void topologies_check_grid(struct general *general);
void topologies_check_cartesian(struct general *general);
void topologies_check_sub(struct general *general);
void topologies_check_shift(struct general *general);
void topologies_check_grid_query(struct general *general);
void topologies_check_coordinates(struct general *general);
void topologies_check_new_graph(struct general *general);
void topologies_check_graph(struct general *general);
void topologies_check_new_distributed(struct general *general);
void topologies_check_new_adjacent(struct general *general);
void topologies_check_distributed(struct general *general);
void windows_check_dynamic(struct general *general);
void windows_check_shared_query(struct general *general);

void bsend_record_attach(struct general *general);
void bsend_record_detach(struct general *general);
void bsend_record_other_buffer(struct general *general);
void files_record_view(struct general *general);
