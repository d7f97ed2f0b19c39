/* Each format's parser agrees with its RFC's grammar, written as a regular expression, or with libc. */
#include "target.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <arpa/inet.h>
#include <pcre2.h>
#include <stdio.h>

#include "codec/utf8.h"
#include "schema/formats/checks.h"
#include "schema/formats/label.h"

/* clang-format off */
#define LEAP_YEAR "(\\d\\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
#define DATE "(\\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|" LEAP_YEAR "-02-29)"
#define MINUTES "([01]\\d|2[0-3]):[0-5]\\d"
#define TIME MINUTES ":[0-5]\\d(\\.\\d+)?([Zz]|[+-]" MINUTES ")"
#define HOURS "T(\\d+H(\\d+M(\\d+S)?)?|\\d+M(\\d+S)?|\\d+S)"
#define DURATION "P((\\d+Y(\\d+M(\\d+D)?)?|\\d+M(\\d+D)?|\\d+D)(" HOURS ")?|" HOURS "|\\d+W)"

#define HEX "[0-9A-Fa-f]"
#define OCTET "(\\d|[1-9]\\d|1\\d\\d|2[0-4]\\d|25[0-5])"
#define IPV4 OCTET "(\\." OCTET "){3}"
#define H16 HEX "{1,4}"
#define LS32 "(" H16 ":" H16 "|" IPV4 ")"
#define BEFORE_GAP(most) "((" H16 ":){0," most "}" H16 ")?::"
#define IPV6 "(((" H16 ":){6}|::(" H16 ":){5}|" BEFORE_GAP("0") "(" H16 ":){4}|" BEFORE_GAP("1") "(" H16 ":){3}|" \
    BEFORE_GAP("2") "(" H16 ":){2}|" BEFORE_GAP("3") H16 ":|" BEFORE_GAP("4") ")" LS32 "|" \
    BEFORE_GAP("5") H16 "|" BEFORE_GAP("6") ")"
#define LABEL "[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?"
#define HOST "(?!.{254})" LABEL "(\\." LABEL ")*"
#define ATOM "[-A-Za-z0-9!#$%&'*+/=?^_`{|}~]+"
#define EMAIL "(" ATOM "(\\." ATOM ")*|\"([ !#-\\[\\]-~]|\\\\[ -~])*\")(?<!.{65})@(" HOST "|\\[(" IPV4 "|(?i:IPv6):" IPV6 ")\\])"

#define PLANE(n) "\\x{" n "0000}-\\x{" n "FFFD}"
#define UCS "\\x{A0}-\\x{D7FF}\\x{F900}-\\x{FDCF}\\x{FDF0}-\\x{FFEF}\\x{E1000}-\\x{EFFFD}" PLANE("1") PLANE("2") PLANE("3") \
    PLANE("4") PLANE("5") PLANE("6") PLANE("7") PLANE("8") PLANE("9") PLANE("A") PLANE("B") PLANE("C") PLANE("D")
#define PRIVATE "\\x{E000}-\\x{F8FF}" PLANE("F") PLANE("10")
#define COMMON "-A-Za-z0-9._~!$&'()*+,;="
#define ONE(others) "([" COMMON others "]|%" HEX HEX ")"
#define AUTHORITY(ucs) "(" ONE(":" ucs) "*@)?(\\[(" IPV6 "|[vV]" HEX "+\\.[" COMMON ":]+)\\]|" ONE(ucs) "*)(:\\d*)?"
#define SEGMENTS(ucs) "(/" ONE(":@" ucs) "*)*"
#define PATH(ucs, first) "(//" AUTHORITY(ucs) SEGMENTS(ucs) "|/(" ONE(":@" ucs) "+" SEGMENTS(ucs) ")?|" ONE(first ucs) "+" SEGMENTS(ucs) "|)"
#define TAIL(ucs, private) "(\\?" ONE(":@/?" ucs private) "*)?(#" ONE(":@/?" ucs) "*)?"
#define ABSOLUTE(ucs, private) "[A-Za-z][-A-Za-z0-9+.]*:" PATH(ucs, ":@") TAIL(ucs, private)
#define REFERENCE(ucs, private) ABSOLUTE(ucs, private) "|" PATH(ucs, "@") TAIL(ucs, private)
#define VARIABLE "(\\w|%" HEX HEX ")(\\.?(\\w|%" HEX HEX "))*(:[1-9]\\d{0,3}|\\*)?"
#define TEMPLATE "([!#$&-;=?-\\[\\]_a-z~" UCS PRIVATE "]|%" HEX HEX "|\\{[+#./;?&=,!@|]?" VARIABLE "(," VARIABLE ")*\\})*"
#define POINTER "(/([^/~]|~[01])*)*"
#define INTEGER "(0|[1-9]\\d*)"
/* clang-format on */

static struct
{
    bool (*check)(Span);
    const char *grammar;
    pcre2_code *code;
} formats[] = {
    {format_date, DATE, NULL},
    {format_time, TIME, NULL},
    {format_date_time, DATE "[Tt]" TIME, NULL},
    {format_duration, DURATION, NULL},
    {format_ipv4, IPV4, NULL},
    {format_ipv6, IPV6, NULL},
    {format_plain_hostname, HOST, NULL},
    {format_email, EMAIL, NULL},
    {format_uri, ABSOLUTE("", ""), NULL},
    {format_uri_reference, REFERENCE("", ""), NULL},
    {format_iri, ABSOLUTE(UCS, PRIVATE), NULL},
    {format_iri_reference, REFERENCE(UCS, PRIVATE), NULL},
    {format_uri_template, TEMPLATE, NULL},
    {format_uuid, HEX "{8}(-" HEX "{4}){3}-" HEX "{12}", NULL},
    {format_json_pointer, POINTER, NULL},
    {format_relative_pointer, INTEGER "(#|" POINTER ")", NULL},
    {format_relative_pointer_2020, INTEGER "([+-]" INTEGER ")?(#|" POINTER ")", NULL},
};

static bool
matches_grammar(size_t format, Span text)
{
    static pcre2_match_data *data;
    uint32_t options = PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NO_AUTO_CAPTURE;
    PCRE2_SIZE offset;
    int result;

    if (!data)
        data = pcre2_match_data_create(1, NULL);
    if (!formats[format].code)
        formats[format].code = pcre2_compile((PCRE2_SPTR) formats[format].grammar, PCRE2_ZERO_TERMINATED,
                                             options, &result, &offset, NULL);
    result = pcre2_match(formats[format].code, (PCRE2_SPTR) text.data, text.len, 0, 0, data, NULL);
    assert(result >= PCRE2_ERROR_NOMATCH);
    return result >= 0;
}

/* The grammar cannot say when a 60th second exists, so such a time is left out. */
static bool
is_leap_second(Span text)
{
    return (text.len >= 8 && memcmp(text.data + 5, ":60", 3) == 0) ||
           (text.len >= 19 && memcmp(text.data + 16, ":60", 3) == 0);
}

static void
check_addresses(Span text)
{
    char *copy = strndup(text.data, text.len);
    struct in6_addr address;

    assert(format_ipv4(text) == (inet_pton(AF_INET, copy, &address) == 1));
    assert(format_ipv6(text) == (inet_pton(AF_INET6, copy, &address) == 1));
    free(copy);
}

static void
check_punycode(Span text)
{
    Label label;

    if (text.len <= LONGEST_LABEL && format_plain_hostname(text) && punycode_decode(text, &label))
        assert(punycode_length(&label) == text.len);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Span text = span_of(data, size);
    bool is_text = utf8_valid_length(text) == size;
    bool is_idn_hostname = format_idn_hostname(text);
    bool is_idn_email = format_idn_email(text);

    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
    {
        bool got = formats[i].check(text);

        if (got != (is_text && matches_grammar(i, text)) && !(got && is_leap_second(text)))
        {
            fprintf(stderr, "format %zu gave %d\n", i, got);
            abort();
        }
    }
    assert(!format_hostname(text) || (format_plain_hostname(text) && is_idn_hostname));
    assert(is_text || !(is_idn_hostname || is_idn_email));
    if (is_text)
        check_addresses(text);
    check_punycode(text);
    return 0;
}
