/* Bytes that someone else owns. They need not end in a zero byte. */
#ifndef CKPT_CODEC_SPAN_H
#define CKPT_CODEC_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Span
{
    const char *data;
    size_t len;
} Span;

static inline Span
span_of(const void *data, size_t len)
{
    return (Span){data, len};
}

static inline Span
span_of_cstring(const char *text)
{
    return (Span){text, strlen(text)};
}

static inline bool
span_equal(Span a, Span b)
{
    return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

/* For spans whose data is NULL where there is none. */
static inline bool
span_equal_or_absent(Span a, Span b)
{
    return a.data && b.data ? span_equal(a, b) : a.data == b.data;
}

static inline bool
span_is(Span span, const char *text)
{
    return span_equal(span, span_of_cstring(text));
}

static inline bool
span_starts_with(Span span, Span prefix)
{
    return span.len >= prefix.len && memcmp(span.data, prefix.data, prefix.len) == 0;
}

/* Bytewise order. */
static inline int
span_compare(Span a, Span b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

#endif
