/* Reading a pattern term by term. How the terms fit together is for parse.c. */
#ifndef CKPT_SCHEMA_PATTERN_READ_H
#define CKPT_SCHEMA_PATTERN_READ_H

#include "schema/pattern/term.h"

typedef struct PatternReader
{
    Span source;
    size_t at;
    bool lenient;
    bool saw_posix_class;
    Member *members; /* NULL to count them only */
    uint32_t member_count;
    const char *cause;
} PatternReader;

/* Reads one term with its count. The reader must not be at the end. */
bool read_term(PatternReader *reader, Term *term);

/* These start after the backslash. The first takes \d, \p{L} and their like, and the second any other. */
bool read_set_escape(PatternReader *reader);
bool read_character_escape(PatternReader *reader, bool in_class, uint32_t *code);

void add_range(PatternReader *reader, uint32_t low, uint32_t high);
void add_all_but_line_ends(PatternReader *reader);

/* The byte that is so far ahead, or 0 past the end. */
static inline char
reader_peek(const PatternReader *reader, size_t ahead)
{
    if (reader->at + ahead >= reader->source.len)
        return 0;
    return reader->source.data[reader->at + ahead];
}

static inline bool
reader_sees(const PatternReader *reader, size_t ahead, const char *any_of)
{
    return reader_peek(reader, ahead) != 0 && strchr(any_of, reader_peek(reader, ahead)) != NULL;
}

static inline bool
reader_take(PatternReader *reader, const char *text)
{
    for (size_t i = 0; text[i] != 0; i++)
        if (reader_peek(reader, i) != text[i])
            return false;
    reader->at += strlen(text);
    return true;
}

static inline bool
reader_fail(PatternReader *reader, const char *cause)
{
    reader->cause = cause;
    return false;
}

#endif
