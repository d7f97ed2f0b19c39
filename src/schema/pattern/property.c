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

/* The scripts of Unicode 14, which PCRE2 10.40 has. */
static const char portable_scripts[] =
    " Adlm Adlam Aghb Caucasian_Albanian Ahom Arab Arabic Armi Imperial_Aramaic Armn Armenian Avst Avestan"
    " Bali Balinese Bamu Bamum Bass Bassa_Vah Batk Batak Beng Bengali Bhks Bhaiksuki Bopo Bopomofo Brah"
    " Brahmi Brai Braille Bugi Buginese Buhd Buhid Cakm Chakma Cans Canadian_Aboriginal Cari Carian Cham"
    " Cher Cherokee Chrs Chorasmian Copt Coptic Cpmn Cypro_Minoan Cprt Cypriot Cyrl Cyrillic Deva Devanagari"
    " Diak Dives_Akuru Dogr Dogra Dsrt Deseret Dupl Duployan Egyp Egyptian_Hieroglyphs Elba Elbasan Elym"
    " Elymaic Ethi Ethiopic Geor Georgian Glag Glagolitic Gong Gunjala_Gondi Gonm Masaram_Gondi Goth Gothic"
    " Gran Grantha Grek Greek Gujr Gujarati Guru Gurmukhi Hang Hangul Hani Han Hano Hanunoo Hatr Hatran Hebr"
    " Hebrew Hira Hiragana Hluw Anatolian_Hieroglyphs Hmng Pahawh_Hmong Hmnp Nyiakeng_Puachue_Hmong Hung"
    " Old_Hungarian Ital Old_Italic Java Javanese Kali Kayah_Li Kana Katakana Khar Kharoshthi Khmr Khmer"
    " Khoj Khojki Kits Khitan_Small_Script Knda Kannada Kthi Kaithi Lana Tai_Tham Laoo Lao Latn Latin Lepc"
    " Lepcha Limb Limbu Lina Linear_A Linb Linear_B Lisu Lyci Lycian Lydi Lydian Mahj Mahajani Maka Makasar"
    " Mand Mandaic Mani Manichaean Marc Marchen Medf Medefaidrin Mend Mende_Kikakui Merc Meroitic_Cursive"
    " Mero Meroitic_Hieroglyphs Mlym Malayalam Modi Mong Mongolian Mroo Mro Mtei Meetei_Mayek Mult Multani"
    " Mymr Myanmar Nand Nandinagari Narb Old_North_Arabian Nbat Nabataean Newa Nkoo Nko Nshu Nushu Ogam"
    " Ogham Olck Ol_Chiki Orkh Old_Turkic Orya Oriya Osge Osage Osma Osmanya Ougr Old_Uyghur Palm Palmyrene"
    " Pauc Pau_Cin_Hau Perm Old_Permic Phag Phags_Pa Phli Inscriptional_Pahlavi Phlp Psalter_Pahlavi Phnx"
    " Phoenician Plrd Miao Prti Inscriptional_Parthian Rjng Rejang Rohg Hanifi_Rohingya Runr Runic Samr"
    " Samaritan Sarb Old_South_Arabian Saur Saurashtra Sgnw SignWriting Shaw Shavian Shrd Sharada Sidd"
    " Siddham Sind Khudawadi Sinh Sinhala Sogd Sogdian Sogo Old_Sogdian Sora Sora_Sompeng Soyo Soyombo Sund"
    " Sundanese Sylo Syloti_Nagri Syrc Syriac Tagb Tagbanwa Takr Takri Tale Tai_Le Talu New_Tai_Lue Taml"
    " Tamil Tang Tangut Tavt Tai_Viet Telu Telugu Tfng Tifinagh Tglg Tagalog Thaa Thaana Thai Tibt Tibetan"
    " Tirh Tirhuta Tnsa Tangsa Toto Ugar Ugaritic Vaii Vai Vith Vithkuqi Wara Warang_Citi Wcho Wancho Xpeo"
    " Old_Persian Xsux Cuneiform Yezi Yezidi Yiii Yi Zanb Zanabazar_Square Zinh Inherited Zyyy Common Zzzz"
    " Unknown" " ";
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

bool
pattern_property_is_portable(const Member *member)
{
    char word[LONGEST_SCRIPT + sizeof "  "];

    if (member->script.len == 0)
        return !member->property || strcmp(member->property, "Changes_When_NFKC_Casefolded") != 0;
    snprintf(word, sizeof word, " %.*s ", (int) member->script.len, member->script.data);
    return strstr(portable_scripts, word) != NULL;
}
