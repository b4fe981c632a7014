#include "report/formats/formats.h"

/* XML 1.0 cannot hold control characters, U+FFFE or U+FFFF, even as references. */
void markup_write(FILE *out, const char *text)
{
    static const char *const references[UINT8_MAX + 1] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;"};
    for (const unsigned char *byte = (const void *)text; *byte; byte++) {
        if (references[*byte]) {
            fputs(references[*byte], out);
        } else if (byte[0] == 0xef && byte[1] == 0xbf && byte[2] >= 0xbe) {
            fputc('?', out);
            byte += 2;
        } else {
            fputc(*byte >= ' ' || *byte == '\n' || *byte == '\t' ? *byte : '?', out);
        }
    }
}

void markup_fill(FILE *out, const json_t *value, const char *template)
{
    text_fill(out, markup_write, value, template);
}
