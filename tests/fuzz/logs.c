/* The input is a rank's log. Whatever it holds, each report must be well formed. */
#include "report/formats/formats.h"
#include "symbols/source.h"
#include "symbols/symbols.h"
#include "tests/fuzz/fuzz.h"

#include <expat.h>

/* These stand in for the real ones, which would open any file that the input names. */
json_t *source_lines(const char *path, long first, long last)
{
    (void)path, (void)first, (void)last;
    return json_array();
}

json_t *symbols_at(struct place place)
{
    return json_pack("[{so sI}]", "object", json_text(place.path), "line",
                     (json_int_t)place.offset);
}

const char *symbols_linker_name(struct place place)
{
    (void)place;
    return NULL;
}

static bool is_json(const char *text, size_t size)
{
    json_t *value = json_loadb(text, size, 0, NULL);
    json_decref(value);
    return value;
}

static bool is_xml(const char *text, size_t size)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    bool is_well_formed = XML_Parse(parser, text, (int)size, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return is_well_formed;
}

static bool is_suppressions(const char *text, size_t size)
{
    struct suppression *list = NULL;
    bool is_accepted = read_suppressions(&list, text, size);
    suppressions_free(list);
    return is_accepted;
}

/* The seed has such a tag in each text. */
static bool has_no_foreign_tag(const char *text, size_t size)
{
    return !memmem(text, size, "<x", strlen("<x"));
}

static bool has_only_annotations(const char *text, size_t size)
{
    for (const char *line = text; line < text + size; line = strpbrk(line, "\r\n") + 1)
        if (strncmp(line, "::error ", 8) != 0 && strncmp(line, "::warning ", 10) != 0 &&
            strncmp(line, "::notice ", 9) != 0)
            return false;
    return true;
}

static void check(const struct merge *merge, format_writer *write,
                  bool (*is_right)(const char *, size_t))
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write(out, merge);
    fclose(out);
    assert(is_right(text, size));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct merge merge;
    merge_start(&merge);
    if (!merge_read(&merge, file_with(data, size)))
        abort();
    merge_finish(&merge);
    check(&merge, format_json, is_json);
    check(&merge, format_sarif, is_json);
    check(&merge, format_junit, is_xml);
    check(&merge, format_baseline, is_suppressions);
    check(&merge, format_html, has_no_foreign_tag);
    check(&merge, format_annotations, has_only_annotations);
    return 0;
}
