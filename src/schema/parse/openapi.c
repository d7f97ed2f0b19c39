/* What OpenAPI adds to the keywords type and format. */
#include "postgres.h"

#include "schema/parse/parse.h"

TagSet
parse_nullable(const Reading *reading)
{
    RawValue source = reading->node->work->source;
    RawValue nullable;

    if (!dialect_is_openapi_3_0(reading->dialect))
        return 0;
    nullable = raw_field(source, "nullable");
    if (nullable.type != RAW_ABSENT && nullable.type != RAW_BOOLEAN)
        parse_misfit(reading, source, "nullable", "a boolean", nullable);
    return nullable.type == RAW_BOOLEAN && nullable.len ? TAG_BIT(TAG_NULL) : 0;
}

bool
is_integer_format(Span name)
{
    return span_is(name, "int32") || span_is(name, "int64");
}

static Bound
format_bound(SchemaProgram *program, uint64 magnitude, bool upper)
{
    /* The readers of numbers load the eight bytes that end in the digits. */
    char *numeric = (char *) program_alloc(program, 8 + RAW_INTEGER_BYTES) + 8;
    size_t size = raw_store_integer(numeric, magnitude, !upper);

    return (Bound){{numeric, (uint32) size, RAW_NUMBER}, upper, false, KW_FORMAT};
}

void
parse_integer_format(const Reading *reading, NumberKeywords *number)
{
    RawValue name = reading->values[KW_FORMAT];
    uint64 greatest;

    if (!(reading->dialect->vocabularies & VOCABULARY_OPENAPI) || !reading->parser->formats ||
        name.type != RAW_STRING || !is_integer_format(raw_text(name)))
        return;
    greatest = span_is(raw_text(name), "int32") ? PG_INT32_MAX : PG_INT64_MAX;
    number->bounds[number->bound_count++] = format_bound(reading->parser->program, greatest + 1, false);
    number->bounds[number->bound_count++] = format_bound(reading->parser->program, greatest, true);
    reading->node->wholeness = WHOLE_VALUE;
}
