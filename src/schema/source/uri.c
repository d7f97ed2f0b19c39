/* Splitting, resolving and decoding URI references. */
#include "postgres.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "codec/scan.h"
#include "codec/utf8.h"
#include "schema/source/uri.h"
#include "value/text.h"

/* Each part has its delimiter, so that it is empty only where it is absent. */
typedef struct UriParts
{
    Span scheme;
    Span authority;
    Span path;
    Span query;
} UriParts;

/* The index of the first of these characters at or after from, or the length. */
static size_t
find_any(Span text, size_t from, const char *characters)
{
    while (from < text.len && strchr(characters, text.data[from]) == NULL)
        from++;
    return from;
}

Span
uri_split(Span reference, Span *fragment)
{
    Span before = scan_skip(&reference, find_any(reference, 0, "#"));

    scan_skip(&reference, Min(reference.len, 1));
    *fragment = reference;
    return before;
}

static UriParts
parts_of(Span uri)
{
    size_t colon = find_any(uri, 0, ":/?");
    UriParts parts;

    parts.scheme = scan_skip(&uri, colon > 0 && colon < uri.len && uri.data[colon] == ':' ? colon + 1 : 0);
    parts.authority =
        scan_skip(&uri, span_starts_with(uri, span_of_cstring("//")) ? find_any(uri, 2, "/?") : 0);
    parts.path = scan_skip(&uri, find_any(uri, 0, "?"));
    parts.query = uri;
    return parts;
}

static void
append_span(StringInfo out, Span text)
{
    appendBinaryStringInfo(out, text.data, (int) text.len);
}

/* Appends the segments of a path, but for "." and "..". The latter removes nothing before *floor. */
static void
append_segments(StringInfo out, int *floor, Span path, bool climbs)
{
    while (path.len > 0)
    {
        Span segment = scan_skip(&path, find_any(path, 0, "/"));
        Span slash = scan_skip(&path, Min(path.len, 1));

        if (span_is(segment, "..") && climbs && out->len == *floor)
        {
            appendStringInfoString(out, "../");
            *floor = out->len;
        }
        else if (span_is(segment, ".."))
        {
            out->len -= out->len > *floor;
            while (out->len > *floor && out->data[out->len - 1] != '/')
                out->len--;
        }
        else if (!span_is(segment, "."))
            append_span(out, span_of(segment.data, segment.len + slash.len));
    }
}

Span
uri_resolve(Span base_text, Span reference, bool climbs)
{
    UriParts base = parts_of(base_text);
    UriParts target = parts_of(reference);
    Span folder = span_of("", 0);
    StringInfoData out;
    Span resolved;
    Span *first;
    int floor;

    if (target.scheme.len == 0 && target.authority.len == 0)
    {
        target.authority = base.authority;
        if (target.path.len == 0)
        {
            target.path = base.path;
            target.query = target.query.len > 0 ? target.query : base.query;
        }
        else if (target.path.data[0] != '/')
        {
            folder = base.authority.len > 0 && base.path.len == 0 ? span_of_cstring("/") : base.path;
            while (folder.len > 0 && folder.data[folder.len - 1] != '/')
                folder.len--;
        }
    }

    initStringInfo(&out);
    append_span(&out, target.scheme.len > 0 ? target.scheme : base.scheme);
    append_span(&out, target.authority);
    for (int i = 0; i < out.len; i++)
        out.data[i] = (char) pg_ascii_tolower((unsigned char) out.data[i]);

    first = folder.len > 0 ? &folder : &target.path;
    append_span(&out, scan_skip(first, first->len > 0 && first->data[0] == '/'));
    floor = out.len;
    append_segments(&out, &floor, folder, climbs);
    append_segments(&out, &floor, target.path, climbs);
    append_span(&out, target.query);

    resolved = span_of(pnstrdup(out.data, out.len), out.len);
    pfree(out.data);
    return resolved;
}

Span
uri_normal(Span uri)
{
    return uri_resolve(span_of("", 0), uri, false);
}

bool
uri_is_rooted(Span uri)
{
    UriParts parts = parts_of(uri);

    return parts.authority.len > 0 || scan_peek(&parts.path) == '/';
}

/* As text_from_utf8, but false for a character that the database cannot hold. */
static bool
convert_from_utf8(Span *text)
{
    Oid conversion = FindDefaultConversionProc(PG_UTF8, GetDatabaseEncoding());
    int len = (int) text->len;
    int room = len * MAX_CONVERSION_GROWTH + 1;
    char *out = palloc(room);

    if (!OidIsValid(conversion) ||
        pg_do_encoding_conversion_buf(conversion, PG_UTF8, GetDatabaseEncoding(),
                                      (unsigned char *) unconstify(char *, text->data), len,
                                      (unsigned char *) out, room, true) < len)
        return false;
    *text = span_of_cstring(out);
    return true;
}

bool
uri_decode(Span encoded, Span *decoded)
{
    bool converted = GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII;
    size_t len = 0;
    char *out;

    *decoded = encoded;
    if (memchr(encoded.data, '%', encoded.len) == NULL)
        return true;

    /* The escapes stand for bytes of UTF-8, whatever the database's encoding. */
    if (converted)
        encoded = text_to_utf8(encoded);
    out = palloc(encoded.len);
    for (size_t i = 0; i < encoded.len; i++)
    {
        const unsigned char *at = (const unsigned char *) encoded.data + i;

        if (at[0] == '%' && i + 2 < encoded.len && isxdigit(at[1]) && isxdigit(at[2]))
        {
            out[len++] = (char) strtol((char[]){(char) at[1], (char) at[2], '\0'}, NULL, 16);
            i += 2;
        }
        else
            out[len++] = (char) at[0];
    }
    *decoded = span_of(out, len);
    if (utf8_valid_length(*decoded) < len)
        return false;
    return !converted || convert_from_utf8(decoded);
}
