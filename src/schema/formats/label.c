/*
 * The rules of IDNA that can be stated in the Unicode properties that PCRE2 has. What only the IDNA tables
 * could refuse, such as a character that normalisation would change, is let through.
 */
#include "schema/formats/label.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct LabelTest
{
    const char *source;
    pcre2_code *code;
} LabelTest;

/* RFC 5892, section 2 and appendix A. A match refuses the label. */
static LabelTest refusals[] = {
    {.source = "^\\p{M}"},
    {.source =
         "(?![-\\x{B7}\\x{375}\\x{5F3}\\x{5F4}\\x{6FD}\\x{6FE}\\x{F0B}\\x{200C}\\x{200D}\\x{3007}\\x{30FB}])"
         "[^\\p{L}\\p{Nd}\\p{Mn}\\p{Mc}\\p{Cn}]"},
    {.source = "[\\x{640}\\x{7FA}\\x{302E}\\x{302F}\\x{3031}-\\x{3035}\\x{303B}]"},
    {.source = "(?![A-Z\\p{Ll}\\p{Cherokee}])[\\p{Lu}\\p{Lt}]|\\p{Noncharacter_Code_Point}"},
    {.source = "(?<![lL])\\x{B7}|\\x{B7}(?![lL])"},
    {.source = "\\x{375}(?!\\p{sc:Greek})"},
    {.source = "(?<!\\p{sc:Hebrew})[\\x{5F3}\\x{5F4}]"},
    {.source = "^(?=.*\\x{30FB})[^\\p{sc:Hiragana}\\p{sc:Katakana}\\p{sc:Han}]*$"},
    {.source = "^(?=.*[\\x{660}-\\x{669}]).*[\\x{6F0}-\\x{6F9}]"},
    /* A joiner needs a virama before it. A non-joiner may also part letters that join, and no ASCII one does.
     */
    {.source = "(?<!\\p{Grapheme_Link})\\x{200D}"},
    {.source = "(?<!\\p{Grapheme_Link})(?:\\x{200C}(?![^\\x00-\\x7F])|(?<![^\\x00-\\x7F])\\x{200C})"},
};

/* RFC 5893, section 2. */
#define RIGHT "\\p{bc:R}\\p{bc:AL}"
#define NEUTRAL "\\p{bc:EN}\\p{bc:ES}\\p{bc:CS}\\p{bc:ET}\\p{bc:ON}\\p{bc:BN}\\p{bc:NSM}"

static LabelTest right_to_left = {.source = "[" RIGHT "\\p{bc:AN}]"};
static LabelTest bidi_rule = {
    .source = "^(?=\\p{bc:L})[\\p{bc:L}" NEUTRAL "]*[\\p{bc:L}\\p{bc:EN}]\\p{bc:NSM}*$|"
              "^(?=[" RIGHT "])(?!(?=.*\\p{bc:EN}).*\\p{bc:AN})"
              "[" RIGHT "\\p{bc:AN}" NEUTRAL "]*[" RIGHT "\\p{bc:EN}\\p{bc:AN}]\\p{bc:NSM}*$"};

/* A rule whose properties PCRE2 lacks, as it did before 10.40, matches nothing. */
static bool
rule_matches(LabelTest *rule, Span text)
{
    static pcre2_match_data *data;
    PCRE2_SIZE offset;
    int error;

    if (!data)
        data = pcre2_match_data_create(1, NULL);
    if (!rule->code)
        rule->code =
            pcre2_compile((PCRE2_SPTR) rule->source, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
    return pcre2_match(rule->code, (PCRE2_SPTR) text.data, text.len, 0, 0, data, NULL) >= 0;
}

static Span
label_to_utf8(const Label *label, uint8_t *out)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t len = 0;

    for (size_t i = 0; i < label->count; i++)
    {
        uint32_t code = label->codes[i];
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

        out[len++] = leads[more] | code >> 6 * more;
        while (more-- > 0)
            out[len++] = 0x80 | (code >> 6 * more & 0x3F);
    }
    return span_of(out, len);
}

LabelTraits
label_traits(const Label *label)
{
    uint8_t bytes[4 * LONGEST_LABEL];
    Span text = label_to_utf8(label, bytes);
    LabelTraits traits = {true, rule_matches(&right_to_left, text), rule_matches(&bidi_rule, text)};

    for (size_t i = 0; i < sizeof refusals / sizeof *refusals && traits.is_allowed; i++)
        traits.is_allowed = !rule_matches(&refusals[i], text);
    return traits;
}
