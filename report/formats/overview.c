/* The top of the HTML page: how many causes there are of each rule, in each file and on each rank.
 * A row's data- attributes say which filter it sets. */
#include "report/formats/formats.h"

#include "base/hash_mix.h"
#include "base/names.h"
#include "report/formats/repository.h"

#include <stdlib.h>

enum { ROWS_MAX = 100 };
enum column { COLUMN_ERRORS, COLUMN_WARNINGS, COLUMN_THIRD_PARTY, COLUMN_COUNT };

struct row {
    uint64_t key;
    json_t *label; /* a name, or an array of ranks */
    size_t causes[COLUMN_COUNT];
    uint64_t findings_hash; /* of a rank */
    UT_hash_handle hh;
};

static struct row *row_of(struct row **table, uint64_t key)
{
    struct row *row;
    HASH_FIND_OR_ADD(*table, key, key, row);
    return exit_if_null(row);
}

static void count_name(struct row **table, const char *name, enum column column)
{
    struct row *row = row_of(table, hash_text(0, name));
    if (!row->label)
        row->label = json_text(name);
    row->causes[column]++;
}

static void table_free(struct row *table)
{
    HASH_FREE_EACH (row, table)
        json_decref(row->label);
}

static int compare_keys(const struct row *a, const struct row *b)
{
    return (a->key > b->key) - (a->key < b->key);
}

static int compare_causes(const struct row *a, const struct row *b)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (a->causes[column] != b->causes[column])
            return a->causes[column] > b->causes[column] ? -1 : 1;
    return 0;
}

/* Ranks that have the same findings share a row, so that the odd one among thousands stands out. */
static struct row *group_ranks(struct row *ranks)
{
    struct row *groups = NULL;
    HASH_SORT(ranks, compare_keys);
    for (const struct row *rank = ranks; rank; rank = rank->hh.next) {
        struct row *group = row_of(&groups, rank->findings_hash);
        if (!group->label)
            group->label = json_array();
        json_array_append_new(group->label, json_integer((json_int_t)rank->key));
        memcpy(group->causes, rank->causes, sizeof group->causes);
    }
    table_free(ranks);
    return groups;
}

/* It frees the table. */
static void write_table(FILE *out, const char *filter, struct row *table, bool has_third_party)
{
    fprintf(out,
            "<section id=\"by-%s\"><h2>By %s</h2><div class=\"rows\"><table><thead><tr><th>%s"
            "<th>errors<th>warnings%s<tbody>\n",
            filter, filter, filter, has_third_party ? "<th>third party" : "");
    HASH_SORT(table, compare_causes);
    const struct row *row = table;
    for (int i = 0; row && i < ROWS_MAX; row = row->hh.next, i++) {
        fprintf(out, "<tr data-filter=\"%s\" ", filter);
        markup_fill(out, json_array_get(row->label, 0) ?: row->label, "data-value=\"{}\">");
        markup_fill(out, row->label, "<td><button type=\"button\">{}</button>");
        for (int column = 0; column < COLUMN_THIRD_PARTY + has_third_party; column++)
            fprintf(out, row->causes[column] ? "<td>%zu" : "<td>", row->causes[column]);
        fputc('\n', out);
    }
    fputs("</table>", out);
    if (row)
        fprintf(out, "<p class=\"faint\">and %u more</p>", HASH_COUNT(table) - ROWS_MAX);
    fputs("</div></section>\n", out);
    table_free(table);
}

const char *overview_file_of(const json_t *finding)
{
    const json_t *frame = json_array_get(json_object_get(finding, "stack"), 0);
    if (!frame || !finding_is_third_party(finding))
        frame = repository_finding_frame(finding);
    if (!json_get_integer(frame, "line"))
        return *json_get_text(frame, "object") ? json_get_text(frame, "object") : "(no place)";
    return repository_path(frame) ?: json_get_text(frame, "path");
}

static void write_tiles(FILE *out, const size_t totals[COLUMN_COUNT], size_t consequences)
{
    size_t errors = totals[COLUMN_ERRORS], warnings = totals[COLUMN_WARNINGS];
    fprintf(out,
            "<div class=\"tiles\"><button type=\"button\" data-filter=\"owner\" data-value=\"own\">"
            "Your own: <b class=\"%s\">%zu</b> error%s, <b class=\"%s\">%zu</b> warning%s</button>",
            errors ? "error" : "", errors, plural(errors), warnings ? "warning" : "", warnings,
            plural(warnings));
    if (totals[COLUMN_THIRD_PARTY])
        fprintf(out,
                "<button type=\"button\" data-filter=\"owner\" data-value=\"third party\">"
                "Third party: <b>%zu</b>, not failing the run</button>",
                totals[COLUMN_THIRD_PARTY]);
    if (consequences)
        fprintf(out, "<p><b>%zu</b> consequence%s, under %s</p>", consequences,
                plural(consequences), consequences == 1 ? "its cause" : "their causes");
    fputs("</div>\n", out);
}

void format_overview(FILE *out, const struct merge *merge)
{
    struct row *rules = NULL, *files = NULL, *ranks = NULL;
    size_t totals[COLUMN_COUNT] = {0}, consequences = 0;
    MERGE_EACH_SHOWN (finding, merge) {
        json_t *value = merge_finding_json(merge, finding);
        enum column column = finding_is_third_party(value)         ? COLUMN_THIRD_PARTY
                             : finding->severity == SEVERITY_ERROR ? COLUMN_ERRORS
                                                                   : COLUMN_WARNINGS;
        totals[column]++;
        consequences += json_array_size(json_object_get(value, "consequences"));
        count_name(&rules, json_get_text(value, "rule"), column);
        count_name(&files, overview_file_of(value), column);
        JSON_EACH (rank, json_object_get(value, "ranks")) {
            struct row *row = row_of(&ranks, json_integer_value(rank));
            row->causes[column]++;
            row->findings_hash = hash_pair(row->findings_hash, finding->cause);
        }
        json_decref(value);
    }
    if (!rules)
        return;
    fputs("<section id=\"overview\">", out);
    write_tiles(out, totals, consequences);
    fputs("<div class=\"tables\">", out);
    write_table(out, "rule", rules, totals[COLUMN_THIRD_PARTY]);
    write_table(out, "file", files, totals[COLUMN_THIRD_PARTY]);
    write_table(out, "rank", group_ranks(ranks), totals[COLUMN_THIRD_PARTY]);
    fputs("</div></section>\n", out);
}
