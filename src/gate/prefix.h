/* Which keys a prefix covers, for grants, guards and pauses. */
#ifndef CKPT_GATE_PREFIX_H
#define CKPT_GATE_PREFIX_H

#include "codec/ascii.h"
#include "codec/span.h"

typedef struct Prefix
{
    Span text;
    bool is_open; /* any key that starts with it; else only itself, and the keys that go on with a slash */
} Prefix;

static inline Prefix
prefix_of(Span text)
{
    return (Prefix){text, text.len == 0 || !is_letter_or_digit(text.data[text.len - 1])};
}

static inline bool
prefix_covers(Prefix prefix, Span key)
{
    return span_starts_with(key, prefix.text) &&
           (prefix.is_open || key.len == prefix.text.len || key.data[prefix.text.len] == '/');
}

/* Whether outer covers every key that inner does. */
static inline bool
prefix_includes(Prefix outer, Prefix inner)
{
    return prefix_covers(outer, inner.text) &&
           (outer.is_open || !inner.is_open || inner.text.len > outer.text.len);
}

static inline bool
prefix_overlaps(Prefix a, Prefix b)
{
    return prefix_covers(a, b.text) || prefix_covers(b, a.text);
}

#endif
