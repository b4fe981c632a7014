/* A secret is known by the name before it (--token x, KEY=x, "Authorization: x", ?sig=x), by its
 * place in a URL, or by the prefix that its issuer gives it. */
#include "report/secrets.h"

#include "base/macros.h"
#include "base/names.h"

/* Lists have a space after each word. A name's parts lie between its dashes, underscores, dots and
 * changes of case. */
static const char secret_endings[] = "password passwd passphrase passcode secret token credential "
                                     "credentials apikey accesskey secretkey privatekey authkey "
                                     "jobkey authorization cookie jwt ";
static const char secret_parts[] = "key pass pw pwd auth cred creds sig signature secrets bearer ";
static const char harmless_last_parts[] = "file path dir size len length bits count type mode ";
static const char switch_first_parts[] = "no use with without enable disable skip ask ";
/* Options whose next two arguments are a name and its value. */
static const char setting_options[] = "env genv mca gmca omca pmixmca prtemca ";
static const char user_options[] = "u user proxy-user ";
static const char header_schemes[] = "bearer basic digest negotiate token ";
static const char *const token_prefixes[] = {"ghp_",   "gho_",  "ghs_",  "ghu_", "github_pat_",
                                             "glpat-", "xoxb-", "xoxp-", "AKIA", "ASIA",
                                             "sk-",    "hf_",   "eyJ"};
enum { TOKEN_BYTES_MIN = 20 };

/* Spelt out, since ctype.h follows the program's locale. */
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define BLANKS " \t\r\n"

struct span {
    const char *start, *end;
};

static bool is_among(char letter, const char *set)
{
    return letter && strchr(set, letter);
}

static const char *skip(const char *at, const char *end, const char *set)
{
    while (at < end && is_among(*at, set))
        at++;
    return at;
}

/* Also stops at the end of an argument. */
static const char *find(const char *at, const char *end, const char *set)
{
    while (at < end && *at && !strchr(set, *at))
        at++;
    return at;
}

static bool is_listed(struct span word, const char *list, bool may_be_ending)
{
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        size_t own = (size_t)(word.end - word.start), same = 0;
        if (own < length || (own > length && !may_be_ending))
            continue;
        while (same < length && name_fold((word.end - length)[same]) == list[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

/* Empty at the name's end. */
static struct span part_at(const char *at, const char *end)
{
    at = find(at, end, LOWER UPPER);
    return (struct span){at, skip(skip(at, end, UPPER), end, LOWER)};
}

bool secret_is_named(const char *name, size_t length)
{
    if (length == strlen("PWD") && strncmp(name, "PWD", length) == 0)
        return false;
    bool is_secret = false, is_harmless = false;
    const char *end = name + length;
    for (struct span part = part_at(name, end); part.start < end; part = part_at(part.end, end)) {
        is_secret |= is_listed(part, secret_endings, true) || is_listed(part, secret_parts, false);
        is_harmless = is_listed(part, harmless_last_parts, false);
    }
    return is_secret && !is_harmless;
}

/* A word as a shell reads it: quotes and backslashes carry it past the `stops`. */
static struct span value_at(const char *start, const char *end, const char *stops)
{
    const char *at = start;
    for (char quote = 0; at < end && *at && (quote || !strchr(stops, *at)); at++) {
        if (*at == '\\' && at + 1 < end && at[1])
            at++;
        else if (quote && *at == quote)
            quote = 0;
        else if (!quote && is_among(*at, "'\"") &&
                 (at == start || find(at + 1, end, (char[]){*at, 0}) < find(at, end, "")))
            quote = *at;
    }
    return (struct span){start, at};
}

/* The next argument, or the next word of this one. */
static struct span word_after(const char *at, const char *end)
{
    if (at < end && !*at)
        return (struct span){at + 1, find(at + 1, end, "")};
    return value_at(skip(at, end, BLANKS), end, BLANKS);
}

/* What precedes the '@' of a URL whose authority starts here. */
static struct span user_of_url(const char *start, const char *end)
{
    const char *stop = find(start, end, BLANKS);
    const char *path = find(start, stop, "/?#");
    const char *colon = find(start, path, ":");
    /* A password may hold a slash, and a cut line may have lost the '@'. */
    const char *after_port = colon < path ? skip(colon + 1, path, DIGITS) : path;
    bool has_password = after_port < path && *start != '[' && !is_among(*after_port, "'\",;)]");
    const char *at = memrchr(start, '@', (size_t)((has_password ? stop : path) - start));
    return (struct span){start, at ? at : has_password && stop == end ? end : start};
}

/* After "name:" in a header, or in JSON or YAML. */
static struct span value_of_field(const char *at, const char *end, bool fills_argument)
{
    at = skip(at, end, BLANKS);
    if (fills_argument)
        return (struct span){at, find(at, end, "")};
    struct span value = value_at(at, end, BLANKS ",}");
    if (is_listed(value, header_schemes, false))
        value.end = word_after(value.end, end).end;
    return value;
}

static bool is_issued_token(struct span word)
{
    size_t length = (size_t)(word.end - word.start);
    const char *digit = find(word.start, word.end, DIGITS);
    for (size_t i = 0; i < LENGTH_OF(token_prefixes); i++)
        if (length >= TOKEN_BYTES_MIN && digit < word.end &&
            text_starts_with(word.start, token_prefixes[i]))
            return true;
    return false;
}

struct scan {
    struct span text;
    struct span previous; /* the name before this one */
};

static bool is_option_among(struct span name, const char *list)
{
    const char *letters = skip(name.start, name.end, "-");
    return letters > name.start && is_listed((struct span){letters, name.end}, list, false);
}

/* The secret that `name` is, or announces. Empty if there is none. */
static struct span secret_at(const struct scan *scan, struct span name)
{
    const char *end = scan->text.end, *next = name.end;
    const struct span none = {next, next};
    char before = name.start > scan->text.start ? name.start[-1] : '\0';
    if (is_issued_token(name))
        return name;
    if (end - next > 3 && memcmp(next, "://", 3) == 0)
        return user_of_url(next + 3, end);
    bool is_secret = secret_is_named(name.start, (size_t)(next - name.start));
    /* In a list of arguments, spaces are part of a value. */
    bool fills_argument = !before && memchr(scan->text.start, 0, (size_t)(end - scan->text.start));
    const char *sign = skip(next, end, "\\'\"");
    if (is_secret && next < end && *next == '=')
        return fills_argument
                   ? (struct span){next + 1, find(next + 1, end, "")}
                   : value_at(next + 1, end, is_among(before, "?&") ? BLANKS "&" : BLANKS);
    if (sign + 1 < end && *sign == ':' && !is_among(sign[1], ":/")) {
        if (is_secret)
            return value_of_field(sign + 1, end, fills_argument);
        /* user:password@host, or curl's -u user:password */
        const char *stop = find(sign + 1, end, BLANKS);
        if (is_option_among(scan->previous, user_options))
            return (struct span){sign + 1, stop};
        const char *at = memrchr(sign, '@', (size_t)(find(sign, stop, "/") - sign));
        return at ? (struct span){sign + 1, at} : none;
    }
    if (!is_secret || next == end || (*next && !is_among(*next, BLANKS)))
        return none;
    bool takes_value =
        *name.start == '-'
            ? !is_listed(part_at(name.start, next), switch_first_parts, false)
            : is_option_among(scan->previous, setting_options) || is_listed(name, "bearer ", false);
    struct span value = word_after(next, end);
    bool is_option = value.end - value.start > 2 && memcmp(value.start, "--", 2) == 0;
    return takes_value && !is_option ? value : none;
}

static char *append(char *out, const char *limit, const char *start, const char *end)
{
    for (; start < end && out < limit; start++)
        *out++ = (char)(*start ? *start : ' ');
    return out;
}

void secrets_hide(char *out, size_t capacity, const char *text, size_t size)
{
    static const char mask[] = SECRET_MASK;
    const char *limit = out + capacity - 1, *end = text + size, *copied = text;
    struct scan scan = {{text, end}, {text, text}};
    for (const char *at = text; at < end && at - copied <= limit - out;) {
        struct span name = {at, skip(at, end, LOWER UPPER DIGITS "-_.")};
        if (name.end == at) {
            at++;
            continue;
        }
        struct span secret = secret_at(&scan, name);
        scan.previous = name;
        at = name.end;
        if (secret.start < secret.end) {
            out = append(out, limit, copied, secret.start);
            out = append(out, limit, mask, mask + strlen(mask));
            at = copied = secret.end;
        }
    }
    *append(out, limit, copied, end) = '\0';
}
