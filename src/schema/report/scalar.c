/* Violations of type, const, enum and the keywords for numbers and strings, and the words for values. */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "schema/report/report.h"
#include "value/json.h"
#include "value/text.h"

#define SHOWN_CHOICES 10
#define SHOWN_CONTAINER_BYTES 120
#define LARGEST_SHOWN_CONTAINER 1000

static bool
mentions_token(Span text)
{
    return memmem(text.data, text.len, "fencingToken", 12) ||
           memmem(text.data, text.len, "fencing_token", 13);
}

static bool
holds_json(RawValue value)
{
    return value.type == RAW_STRING && looks_like_json(raw_text(value));
}

const char *
describe_found(const Spot *spot)
{
    /* A string may hold a whole document, secrets and all. */
    if (spot_is_secret(spot) || (spot->secrets != NULL && holds_json(spot->value)) ||
        (spot->value.type == RAW_STRING && mentions_token(raw_text(spot->value))))
        return describe_type(spot->value.type);
    return describe_value(spot->value);
}

static void
append_separator(StringInfo out, bool last)
{
    if (out->len > 0)
        appendStringInfoString(out, last ? " or " : ", ");
}

const char *
describe_types(TagSet types, Wholeness wholeness)
{
    static const Tag order[] = {TAG_OBJECT, TAG_ARRAY, TAG_STRING, TAG_NUMBER, TAG_TRUE, TAG_FALSE, TAG_NULL};
    StringInfoData out;

    initStringInfo(&out);
    for (size_t i = 0; i < lengthof(order); i++)
    {
        RawValue example = raw_of_tag(order[i], NULL, 0);
        TagSet named = TAG_BIT(order[i]);

        if (!(types & named))
            continue;
        if (example.type == RAW_BOOLEAN && (types & BOOLEAN_TAGS) == BOOLEAN_TAGS)
            named = BOOLEAN_TAGS;
        types &= ~named;
        append_separator(&out, types == 0);
        appendStringInfoString(&out, example.type == RAW_NUMBER && wholeness != ANY_NUMBER ? "an integer"
                                     : example.type == RAW_BOOLEAN && named != BOOLEAN_TAGS
                                         ? describe_value(example)
                                         : describe_type(example.type));
    }
    return out.data;
}

static const char *
describe_expected(RawValue value)
{
    Jsonb *copy;

    if (value.type < RAW_ARRAY)
        return describe_found(&(Spot){.value = value});
    if (value.len > LARGEST_SHOWN_CONTAINER || mentions_token(raw_text(value)))
        return psprintf("%s that the schema gives", describe_type(value.type));
    copy = DatumGetJsonbP(json_datum_of(value));
    return text_clipped(span_of_cstring(JsonbToCString(NULL, &copy->root, 0)), SHOWN_CONTAINER_BYTES);
}

const char *
describe_values(const RawValue *values, uint32 count, bool secret)
{
    StringInfoData out;

    if (secret || count == 0)
        return "a value that the schema lists";
    initStringInfo(&out);
    for (uint32 i = 0; i < Min(count, SHOWN_CHOICES); i++)
    {
        append_separator(&out, i == count - 1);
        appendStringInfoString(&out, describe_expected(values[i]));
    }
    if (count > SHOWN_CHOICES)
        appendStringInfo(&out, " or %u more", count - SHOWN_CHOICES);
    return out.data;
}

static void
report_misfit(Report *report, const Spot *spot, Keyword keyword, const char *expected)
{
    report_row(report, spot, keyword, psprintf("expected %s, found %s", expected, describe_found(spot)));
}

void
report_count(Report *report, const Spot *spot, uint32 count, CountRange range, Keyword min, Keyword max,
             const char *noun)
{
    if (count < range.min)
        report_row(report, spot, min,
                   psprintf("expected at least %u %s%s, found %u", range.min, noun, range.min == 1 ? "" : "s",
                            count));
    if (count > range.max)
        report_row(report, spot, max,
                   psprintf("expected at most %u %s%s, found %u", range.max, noun, range.max == 1 ? "" : "s",
                            count));
}

static void
report_type(Report *report, const SchemaNode *node, const Spot *spot)
{
    RawValue value = spot->value;

    if ((node->types & TAG_BIT(raw_tag(value))) &&
        (value.type != RAW_NUMBER || node->wholeness == ANY_NUMBER ||
         raw_number_is_whole(value, node->wholeness == WHOLE_VALUE)))
        return;
    if ((node->types & CONTAINER_TAGS) && holds_json(value))
        report_row(report, spot, KW_TYPE,
                   psprintf("expected %s, found a string that holds JSON: it was encoded twice",
                            describe_types(node->types, node->wholeness)));
    else
        report_misfit(report, spot, KW_TYPE, describe_types(node->types, node->wholeness));
}

static void
report_choices(Report *report, const ValueSet *set, const Spot *spot, Keyword keyword)
{
    if (set == NULL)
        return;
    run_spend(report->run, spot->value.len / 8);
    if (value_set_find(set, spot->value) < 0)
        report_misfit(report, spot, keyword, describe_values(set->values, set->count, spot_is_secret(spot)));
}

static void
report_number(Report *report, const NumberKeywords *number, const Spot *spot)
{
    static const char *const relations[2][2] = {{"at least", "more than"}, {"at most", "less than"}};

    for (int i = 0; i < number->bound_count; i++)
    {
        const Bound *bound = &number->bounds[i];

        if (!bound_admits(bound, spot->value))
            report_misfit(
                report, spot, bound->keyword,
                psprintf("%s %s", relations[bound->upper][bound->exclusive], describe_value(bound->limit)));
    }
    if (number->multiple_of.type == RAW_NUMBER &&
        !number_is_multiple(spot->value, number->multiple_of, report->run))
        report_misfit(report, spot, KW_MULTIPLE_OF,
                      psprintf("a multiple of %s", describe_value(number->multiple_of)));
}

static void
report_string(Report *report, const StringKeywords *string, const Spot *spot)
{
    Span text = raw_text(spot->value);

    if (range_limits(string->length))
        report_count(report, spot, string_length(text, report->run), string->length, KW_MIN_LENGTH,
                     KW_MAX_LENGTH, "character");
    if (string->pattern && !string_matches(text, string->pattern, report->run))
        report_misfit(report, spot, KW_PATTERN,
                      psprintf("a string that matches %s", text_clipped(string->pattern_text, 200)));
    if (string->format && !string_has_format(text, string->format, report->run))
        report_misfit(report, spot, KW_FORMAT, psprintf("the format %s", text_quoted(string->format_name)));
}

void
report_value_keywords(Report *report, const SchemaNode *node, const Spot *spot)
{
    report_type(report, node, spot);
    report_choices(report, node->constant, spot, KW_CONST);
    report_choices(report, node->choices, spot, KW_ENUM);
    if (node->number && spot->value.type == RAW_NUMBER)
        report_number(report, node->number, spot);
    if (node->string && spot->value.type == RAW_STRING)
        report_string(report, node->string, spot);
}
