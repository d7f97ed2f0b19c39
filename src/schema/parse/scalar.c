/* The keywords for any value, for numbers and for strings. */
#include "postgres.h"

#include "schema/parse/parse.h"
#include "value/text.h"

#define TYPE_NAMES "\"object\", \"array\", \"string\", \"number\", \"integer\", \"boolean\" or \"null\""

/* No entry has this tag. It stands for "integer" until all of a list of types has been read. */
#define INTEGER_BIT 0x80

TagSet
type_named(RawValue name)
{
    static const struct
    {
        const char *name;
        TagSet tags;
    } types[] = {
        {"string", TAG_BIT(TAG_STRING)}, {"object", TAG_BIT(TAG_OBJECT)}, {"array", TAG_BIT(TAG_ARRAY)},
        {"number", TAG_BIT(TAG_NUMBER)}, {"integer", INTEGER_BIT},        {"boolean", BOOLEAN_TAGS},
        {"null", TAG_BIT(TAG_NULL)},
    };

    for (size_t i = 0; i < lengthof(types) && name.type == RAW_STRING; i++)
        if (span_is(raw_text(name), types[i].name))
            return types[i].tags;
    return 0;
}

static void
parse_type(const Reading *reading)
{
    RawValue value = reading->values[KW_TYPE];
    TagSet tags = type_named(value);

    if (value.type == RAW_ARRAY)
    {
        RawCursor items = raw_children(value);

        parse_spend(reading->parser, raw_count(value));
        for (uint32 i = 0; i < raw_count(value); i++)
        {
            RawValue item = raw_next(&items);

            if (type_named(item) == 0)
                parse_misfit(reading, value, psprintf("%u", i), TYPE_NAMES, item);
            tags |= type_named(item);
        }
    }
    if (tags == 0)
        parse_bad_keyword(reading, KW_TYPE, TYPE_NAMES);
    if ((tags & INTEGER_BIT) && !(tags & TAG_BIT(TAG_NUMBER)))
    {
        bool goes_by_writing =
            reading->dialect->draft == DRAFT_04 && !dialect_is_openapi_3_0(reading->dialect);

        reading->node->wholeness = goes_by_writing ? WHOLE_WRITTEN : WHOLE_VALUE;
        tags |= TAG_BIT(TAG_NUMBER);
    }
    reading->node->types = (tags & ALL_TAGS) | parse_nullable(reading);
}

static ValueSet *
parse_enum(const Reading *reading, RawValue array)
{
    RawCursor items = raw_children(array);
    uint32 strings = 0;
    ValueSet *set;

    parse_spend(reading->parser, array.len / 4);
    for (uint32 i = 0; i < raw_count(array); i++)
        strings += raw_next(&items).type == RAW_STRING;
    set = value_set_new(reading->parser->program, strings, raw_count(array) - strings);
    items = raw_children(array);
    for (uint32 i = 0; i < raw_count(array); i++)
        value_set_add(set, raw_next(&items));
    return set;
}

static ValueSet *
parse_const(const Reading *reading, RawValue value)
{
    ValueSet *set =
        value_set_new(reading->parser->program, value.type == RAW_STRING, value.type != RAW_STRING);

    parse_spend(reading->parser, value.len / 4);
    value_set_add(set, value);
    return set;
}

static void
parse_bounds(const Reading *reading, NumberKeywords *number, Keyword inclusive, Keyword exclusive)
{
    bool upper = inclusive == KW_MAXIMUM;
    bool flagged = false;

    if (reading->dialect->draft == DRAFT_04)
        flagged = parse_has(reading, exclusive, RAW_BOOLEAN, "a boolean, as this is draft-04") &&
                  reading->values[exclusive].len != 0;
    else if (parse_has(reading, exclusive, RAW_NUMBER, "a number (only draft-04 has a boolean here)"))
        number->bounds[number->bound_count++] = (Bound){reading->values[exclusive], upper, true, exclusive};
    if (parse_has(reading, inclusive, RAW_NUMBER, "a number"))
        number->bounds[number->bound_count++] =
            (Bound){reading->values[inclusive], upper, flagged, inclusive};
}

static void
parse_number_keywords(const Reading *reading)
{
    NumberKeywords number = {.multiple_of = reading->values[KW_MULTIPLE_OF]};
    RawInteger integer;

    parse_bounds(reading, &number, KW_MINIMUM, KW_EXCLUSIVE_MINIMUM);
    parse_bounds(reading, &number, KW_MAXIMUM, KW_EXCLUSIVE_MAXIMUM);
    parse_integer_format(reading, &number);
    if (parse_has(reading, KW_MULTIPLE_OF, RAW_NUMBER, "a number above 0") &&
        ((raw_integer(number.multiple_of, &integer) == RAW_WHOLE && integer.magnitude == 0) ||
         integer.negative))
        parse_bad_keyword(reading, KW_MULTIPLE_OF, "a number above 0");

    if (number.bound_count > 0 || has_keyword(reading, KW_MULTIPLE_OF))
    {
        reading->node->number = PROGRAM_NEW(reading->parser->program, NumberKeywords);
        *reading->node->number = number;
    }
}

static uint32
parse_count(const Reading *reading, Keyword keyword, uint32 otherwise)
{
    RawNumberClass class;
    RawInteger integer;

    if (!parse_has(reading, keyword, RAW_NUMBER, "an integer of 0 or more"))
        return otherwise;
    class = raw_integer(reading->values[keyword], &integer);
    if (class == RAW_FRACTION || integer.negative)
        parse_bad_keyword(reading, keyword, "an integer of 0 or more");
    return class == RAW_HUGE ? NO_LIMIT : (uint32) Min(integer.magnitude, NO_LIMIT);
}

CountRange
parse_range(const Reading *reading, Keyword min, Keyword max)
{
    return (CountRange){parse_count(reading, min, 0), parse_count(reading, max, NO_LIMIT)};
}

static void
add_hint(void *hint)
{
    errhint("%s", (const char *) hint);
}

Pattern *
parse_pattern(const Reading *reading, RawValue container, const char *member, Span text)
{
    Parser *parser = reading->parser;
    void **place = map_at_text(parser->patterns, NULL, text);
    const char *cause = NULL;

    parse_spend(parser, (int64) text.len / 8);
    if (*place == NULL)
    {
        Span utf8 = parser->program->text_is_utf8 ? text : text_to_utf8(text);
        MemoryContext before = MemoryContextSwitchTo(parser->program->context);

        *place = pattern_compile(utf8, parser->program->strict, &parser->program->outside_bytes, &cause);
        MemoryContextSwitchTo(before);
    }
    if (*place == NULL)
    {
        ErrorContextCallback hint = {
            error_context_stack, add_hint,
            unconstify(char *, pattern_hint(parser->program->text_is_utf8 ? text : text_to_utf8(text)))};

        error_context_stack = &hint;
        schema_fault(&parser->resources, container, member, "bad pattern %s: %s", text_quoted(text), cause);
    }
    return *place;
}

static void
parse_format(const Reading *reading, StringKeywords *string)
{
    static const int draft_numbers[] = {4, 6, 7, 2019, 2020};
    bool demanded = reading->dialect->vocabularies & VOCABULARY_FORMAT_ASSERTION;

    if (!demanded && !reading->parser->formats)
        return;
    string->format_name = raw_text(reading->values[KW_FORMAT]);
    string->format = format_find(string->format_name, draft_numbers[reading->dialect->draft]);
    if (string->format == NULL && (reading->dialect->vocabularies & VOCABULARY_OPENAPI))
        string->format = format_find_openapi(string->format_name);
    if (string->format == NULL && demanded && reading->dialect->draft == DRAFT_2020_12)
        parse_bad_keyword(reading, KW_FORMAT, "a known format, since the meta-schema has formats checked");
}

static void
parse_string_keywords(const Reading *reading)
{
    StringKeywords string = {.length = parse_range(reading, KW_MIN_LENGTH, KW_MAX_LENGTH)};

    if (parse_has(reading, KW_PATTERN, RAW_STRING, "a string"))
    {
        string.pattern_text = raw_text(reading->values[KW_PATTERN]);
        string.pattern = parse_pattern(reading, reading->node->work->source, "pattern", string.pattern_text);
    }
    if (parse_has(reading, KW_FORMAT, RAW_STRING, "a string"))
        parse_format(reading, &string);

    if (range_limits(string.length) || string.pattern != NULL || string.format != NULL)
    {
        reading->node->string = PROGRAM_NEW(reading->parser->program, StringKeywords);
        *reading->node->string = string;
    }
}

void
parse_scalar_keywords(const Reading *reading)
{
    if (has_keyword(reading, KW_TYPE))
        parse_type(reading);
    if (has_keyword(reading, KW_CONST))
        reading->node->constant = parse_const(reading, reading->values[KW_CONST]);
    if (parse_has(reading, KW_ENUM, RAW_ARRAY, "an array"))
        reading->node->choices = parse_enum(reading, reading->values[KW_ENUM]);
    parse_number_keywords(reading);
    parse_string_keywords(reading);
}
