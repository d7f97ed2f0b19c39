/* Rewriting a pattern of Python, Go, Java or PCRE in ECMA-262's syntax. It is only ever shown, as a hint. */
#include "codec/scan.h"
#include "schema/pattern/read.h"

#define MOST_GROWTH 12

/* A flag's bit is its place here. u asks for Unicode, which is always on. */
#define FLAG_LETTERS "ismxu"
#define IGNORES_CASE 1
#define DOT_IS_ALL 2
#define HAS_LINES 4
#define IGNORES_SPACE 8

typedef struct Rewriter
{
    PatternReader in;
    char *out;
    size_t len;
    uint8_t flags[DEEPEST_GROUP + 1]; /* of each open group */
    int depth;
} Rewriter;

typedef const char *const Spelling[2];

/* clang-format off */
static Spelling outside_classes[] = {
    {"\\A", "^"}, {"\\Z", "$"}, {"\\z", "$"}, {"\\h", "[ \\t]"}, {"\\R", "(?:\\r\\n|[\\n-\\r])"}, {NULL},
};
static Spelling inside_classes[] = {
    {"[:alnum:]", "A-Za-z0-9"}, {"[:alpha:]", "A-Za-z"}, {"[:ascii:]", "\\0-\\x7f"}, {"[:blank:]", " \\t"},
    {"[:cntrl:]", "\\0-\\x1f\\x7f"}, {"[:digit:]", "0-9"}, {"[:graph:]", "!-~"}, {"[:print:]", " -~"},
    {"[:punct:]", "!-/:-@\\[-`{-~"}, {"[:space:]", "\\s"}, {"[:word:]", "\\w"}, {"[:xdigit:]", "0-9A-Fa-f"},
    {"\\h", " \\t"}, {NULL},
};
static Spelling cased_classes[] = {{"[:lower:]", "a-z"}, {"[:upper:]", "A-Z"}, {NULL}};
static Spelling caseless_classes[] = {{"[:lower:]", "A-Za-z"}, {"[:upper:]", "A-Za-z"}, {NULL}};
static Spelling openings[] = {
    {"?:", "?:"}, {"?=", "?="}, {"?!", "?!"}, {"?<=", "?<="}, {"?<!", "?<!"}, {"?>", "?:"}, {NULL},
};
/* clang-format on */

static void
put(Rewriter *writer, const char *text)
{
    while (*text != '\0')
        writer->out[writer->len++] = *text++;
}

/* The next byte, or 0 at the end. */
static char
take(Rewriter *writer)
{
    char c = reader_peek(&writer->in, 0);

    writer->in.at += writer->in.at < writer->in.source.len;
    return c;
}

static void
put_byte(Rewriter *writer, int c)
{
    put(writer, (char[]){(char) c, '\0'});
}

static bool
respell(Rewriter *writer, Spelling *spellings)
{
    for (; (*spellings)[0]; spellings++)
        if (reader_take(&writer->in, (*spellings)[0]))
        {
            put(writer, (*spellings)[1]);
            return true;
        }
    return false;
}

/* Takes all up to the byte, and that too. */
static Span
take_until(Rewriter *writer, char end)
{
    Span rest = span_of(writer->in.source.data + writer->in.at, writer->in.source.len - writer->in.at);
    Span taken = scan_until(&rest, end);

    writer->in.at += taken.len;
    take(writer);
    return taken;
}

static void
put_between(Rewriter *writer, const char *before, Span text, const char *after)
{
    put(writer, before);
    for (size_t i = 0; i < text.len; i++)
        put_byte(writer, text.data[i]);
    put(writer, after);
}

static bool
has_flag(const Rewriter *writer, int flag)
{
    return (writer->flags[writer->depth] & flag) != 0;
}

/* After the backslash. This and those below are false where they know of no rewrite. */
static bool
rewrite_escape(Rewriter *writer)
{
    char c = take(writer);
    Member member;
    Span name;

    if (has_flag(writer, IGNORES_CASE) && is_one_of(c, "123456789ckpPux"))
        return false;
    if (is_one_of(c, "ux") && reader_take(&writer->in, "{"))
    {
        put_between(writer, "\\u{", take_until(writer, '}'), "}");
        return true;
    }
    put(writer, (char[]){'\\', c, '\0'});
    if (c != 'p' && c != 'P')
        return true;
    if (reader_take(&writer->in, "{"))
        name = take_until(writer, '}');
    else
    {
        name = span_of(writer->in.source.data + writer->in.at, reader_peek(&writer->in, 0) != 0);
        take(writer);
    }
    put_between(writer, pattern_property(name, &member) ? "{" : "{Script=", name, "}");
    return true;
}

/* A letter, or a range of letters, in both cases. */
static bool
rewrite_class_letter(Rewriter *writer, char low)
{
    char high = reader_peek(&writer->in, 1);

    if (writer->out[writer->len - 1] == '-' && writer->out[writer->len - 2] != '[')
        return false;
    if (high == ']' || !reader_take(&writer->in, "-"))
        put(writer, (char[]){low, (char) (low ^ 0x20), '\0'});
    else if (is_letter(take(writer)) && (low & 0x20) == (high & 0x20))
        put(writer, (char[]){low, '-', high, (char) (low ^ 0x20), '-', (char) (high ^ 0x20), '\0'});
    else
        return false;
    return true;
}

static bool
rewrite_class(Rewriter *writer)
{
    bool ignores_case = has_flag(writer, IGNORES_CASE);
    char c;

    put(writer, reader_take(&writer->in, "^") ? "[^" : "[");
    if (reader_take(&writer->in, "]"))
        put(writer, "\\]");
    for (;;)
    {
        if (respell(writer, inside_classes) ||
            respell(writer, ignores_case ? caseless_classes : cased_classes))
            continue;
        if ((c = take(writer)) == ']' || c == 0)
            break;
        if (c != '\\' && !(ignores_case && is_letter(c)))
            put_byte(writer, c);
        else if (!(c == '\\' ? rewrite_escape(writer) : rewrite_class_letter(writer, c)))
            return false;
    }
    put_byte(writer, c);
    return true;
}

/* After "(?". Sets the flags, and returns the byte after them. */
static char
take_flags(Rewriter *writer, uint8_t *flags)
{
    bool turns_off = false;
    char c;

    while (is_one_of(c = take(writer), FLAG_LETTERS "-"))
    {
        const char *letters = FLAG_LETTERS;
        int flag = c == '-' ? 0 : 1 << (strchr(letters, c) - letters);

        turns_off |= c == '-';
        *flags = (uint8_t) (turns_off ? *flags & ~flag : *flags | flag);
    }
    return c;
}

/* After the bracket. */
static bool
rewrite_opening(Rewriter *writer)
{
    uint8_t flags = writer->flags[writer->depth];
    char end;

    if (reader_take(&writer->in, "?#"))
        return take_until(writer, ')').data != NULL;
    if (reader_take(&writer->in, "?P="))
    {
        put_between(writer, "\\k<", take_until(writer, ')'), ">");
        return !has_flag(writer, IGNORES_CASE);
    }
    put(writer, "(");
    if (reader_sees(&writer->in, 0, "?") && !respell(writer, openings))
    {
        take(writer);
        if (reader_take(&writer->in, "P<") || reader_take(&writer->in, "<"))
            put_between(writer, "?<", take_until(writer, '>'), ">");
        else if ((end = take_flags(writer, &flags)) == ':')
            put(writer, "?:");
        else
        {
            writer->len--;
            writer->flags[writer->depth] = flags;
            return end == ')';
        }
    }
    if (writer->depth == DEEPEST_GROUP)
        return false;
    writer->flags[++writer->depth] = flags;
    return true;
}

static bool
rewrite_next(Rewriter *writer)
{
    char c;

    if (respell(writer, outside_classes))
        return true;
    if (is_one_of(c = take(writer), "\\[("))
        return c == '\\'  ? rewrite_escape(writer)
               : c == '[' ? rewrite_class(writer)
                          : rewrite_opening(writer);
    if (c == '#' && has_flag(writer, IGNORES_SPACE))
        take_until(writer, '\n');
    else if (is_letter(c) && has_flag(writer, IGNORES_CASE))
        put(writer, (char[]){'[', c, (char) (c ^ 0x20), ']', '\0'});
    else if (c == '.' && has_flag(writer, DOT_IS_ALL))
        put(writer, "[\\s\\S]");
    else if ((c == '^' || c == '$') && has_flag(writer, HAS_LINES))
        put(writer, c == '^' ? "(?<=^|\\n)" : "(?=$|\\n)");
    else if (!is_one_of(c, " \t\r\n") || !has_flag(writer, IGNORES_SPACE))
        put_byte(writer, c);
    if (is_one_of(c, "*+?}"))
        reader_take(&writer->in, "+");
    writer->depth -= c == ')' && writer->depth > 0;
    return true;
}

Span
pattern_rewrite(Span source, const PatternHost *host)
{
    Rewriter writer = {{.source = source}, host->allocate(MOST_GROWTH * source.len + 1)};
    bool is_beyond_ascii = false;
    bool has_ignored_case = false;
    PatternFault fault;
    Terms terms;

    for (size_t i = 0; i < source.len; i++)
        is_beyond_ascii |= (uint8_t) source.data[i] >= 0x80;
    while (writer.in.at < source.len)
    {
        has_ignored_case |= has_flag(&writer, IGNORES_CASE);
        if (!rewrite_next(&writer))
            return span_of(NULL, 0);
    }
    /* The other case of a letter beyond ASCII is not known here. */
    if ((has_ignored_case && is_beyond_ascii) ||
        !pattern_parse(span_of(writer.out, writer.len), host, &terms, &fault))
        return span_of(NULL, 0);
    return span_of(writer.out, writer.len);
}
