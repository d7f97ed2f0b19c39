/* The names that ECMA-262 allows in \p{}. PCRE2 has the characters, but lacks some names and has others. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

#include "codec/scan.h"
#include "schema/pattern/term.h"

#define LONGEST_SCRIPT 40

/* A row has the names of one property. PCRE2 knows it by the first. */
typedef const char *const Names[3];

/* clang-format off */
static Names categories[] = {
    {"C", "Other"}, {"Cc", "Control", "cntrl"}, {"Cf", "Format"}, {"Cn", "Unassigned"}, {"Co", "Private_Use"},
    {"Cs", "Surrogate"},
    {"L", "Letter"}, {"LC", "Cased_Letter"}, {"Ll", "Lowercase_Letter"}, {"Lm", "Modifier_Letter"},
    {"Lo", "Other_Letter"}, {"Lt", "Titlecase_Letter"}, {"Lu", "Uppercase_Letter"},
    {"M", "Mark", "Combining_Mark"}, {"Mc", "Spacing_Mark"}, {"Me", "Enclosing_Mark"}, {"Mn", "Nonspacing_Mark"},
    {"N", "Number"}, {"Nd", "Decimal_Number", "digit"}, {"Nl", "Letter_Number"}, {"No", "Other_Number"},
    {"P", "Punctuation", "punct"}, {"Pc", "Connector_Punctuation"}, {"Pd", "Dash_Punctuation"},
    {"Pe", "Close_Punctuation"}, {"Pf", "Final_Punctuation"}, {"Pi", "Initial_Punctuation"},
    {"Po", "Other_Punctuation"}, {"Ps", "Open_Punctuation"},
    {"S", "Symbol"}, {"Sc", "Currency_Symbol"}, {"Sk", "Modifier_Symbol"}, {"Sm", "Math_Symbol"},
    {"So", "Other_Symbol"},
    {"Z", "Separator"}, {"Zl", "Line_Separator"}, {"Zp", "Paragraph_Separator"}, {"Zs", "Space_Separator"},
    {NULL},
};

static Names binary_properties[] = {
    {"ASCII_Hex_Digit", "AHex"}, {"Alphabetic", "Alpha"}, {"Bidi_Control", "Bidi_C"}, {"Bidi_Mirrored", "Bidi_M"},
    {"Case_Ignorable", "CI"}, {"Cased"}, {"Changes_When_Casefolded", "CWCF"}, {"Changes_When_Casemapped", "CWCM"},
    {"Changes_When_Lowercased", "CWL"}, {"Changes_When_NFKC_Casefolded", "CWKCF"},
    {"Changes_When_Titlecased", "CWT"}, {"Changes_When_Uppercased", "CWU"}, {"Dash"},
    {"Default_Ignorable_Code_Point", "DI"}, {"Deprecated", "Dep"}, {"Diacritic", "Dia"}, {"Emoji"},
    {"Emoji_Component", "EComp"}, {"Emoji_Modifier", "EMod"}, {"Emoji_Modifier_Base", "EBase"},
    {"Emoji_Presentation", "EPres"}, {"Extended_Pictographic", "ExtPict"}, {"Extender", "Ext"},
    {"Grapheme_Base", "Gr_Base"}, {"Grapheme_Extend", "Gr_Ext"}, {"Hex_Digit", "Hex"},
    {"IDS_Binary_Operator", "IDSB"}, {"IDS_Trinary_Operator", "IDST"}, {"ID_Continue", "IDC"}, {"ID_Start", "IDS"},
    {"Ideographic", "Ideo"}, {"Join_Control", "Join_C"}, {"Logical_Order_Exception", "LOE"},
    {"Lowercase", "Lower"}, {"Math"}, {"Noncharacter_Code_Point", "NChar"}, {"Pattern_Syntax", "Pat_Syn"},
    {"Pattern_White_Space", "Pat_WS"}, {"Quotation_Mark", "QMark"}, {"Radical"}, {"Regional_Indicator", "RI"},
    {"Sentence_Terminal", "STerm"}, {"Soft_Dotted", "SD"}, {"Terminal_Punctuation", "Term"},
    {"Unified_Ideograph", "UIdeo"}, {"Uppercase", "Upper"}, {"Variation_Selector", "VS"},
    {"White_Space", "space", "WSpace"}, {"XID_Continue", "XIDC"}, {"XID_Start", "XIDS"}, {"ASCII"}, {"Any"},
    {NULL},
};
/* clang-format on */

static bool
find_name(Names *rows, Span name, Member *out)
{
    for (; (*rows)[0]; rows++)
        for (int i = 0; i < 3 && (*rows)[i]; i++)
            if (span_is(name, (*rows)[i]))
            {
                out->property = strcmp((*rows)[0], "LC") == 0 ? "L&" : (*rows)[0];
                return true;
            }
    return false;
}

static bool
is_name_character(int c)
{
    return is_letter(c) || c == '_';
}

/* Each version of Unicode adds scripts, so PCRE2 is asked. */
static bool
find_script(const char *property, Span script, Member *out)
{
    char probe[LONGEST_SCRIPT + sizeof "\\p{scx:}"];
    Span rest = script;
    pcre2_code *code;
    PCRE2_SIZE offset;
    int error;

    scan_while(&rest, is_name_character);
    if (rest.len > 0 || script.len == 0 || script.len > LONGEST_SCRIPT || script.data[0] > 'Z')
        return false;
    snprintf(probe, sizeof probe, "\\p{%s%.*s}", property, (int) script.len, script.data);
    code = pcre2_compile((PCRE2_SPTR) probe, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
    if (!code)
        return false;
    pcre2_code_free(code);
    *out = (Member){.property = property, .script = script};
    return true;
}

bool
pattern_property(Span name, Member *out)
{
    Span value = name;
    Span key = scan_until(&value, '=');

    *out = (Member){0};
    if (span_is(name, "Assigned"))
    {
        *out = (Member){.property = "Cn", .lacks_property = true};
        return true;
    }
    if (!scan_take(&value, '='))
        return find_name(categories, name, out) || find_name(binary_properties, name, out);
    if (span_is(key, "General_Category") || span_is(key, "gc"))
        return find_name(categories, value, out);
    if (span_is(key, "Script") || span_is(key, "sc"))
        return find_script("sc:", value, out);
    return (span_is(key, "Script_Extensions") || span_is(key, "scx")) && find_script("scx:", value, out);
}
