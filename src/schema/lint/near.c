/* Comparing names. A near miss is an error, so this is far stricter than the hints of document/spelling.h. */
#include "postgres.h"

#include "codec/scan.h"
#include "schema/lint/lint.h"

#define LONGEST_NAME 32

/* A slip in a shorter name makes another word. A longer name may have two. */
#define SHORTEST_WITH_SLIP 4
#define SHORTEST_WITH_TWO_SLIPS 10

static int
fold(Span name, char *out)
{
    int len = 0;

    for (size_t i = 0; i < name.len; i++)
        if (!is_one_of(name.data[i], "$-_ :"))
            out[len++] = (char) pg_ascii_tolower((unsigned char) name.data[i]);
    return len;
}

/* A slip adds, drops or changes a letter, or swaps two. */
static int
count_slips(const char *a, int a_len, const char *b, int b_len, int allowed)
{
    int best = NOT_NEAR - 1;

    while (a_len > 0 && b_len > 0 && a[a_len - 1] == b[b_len - 1])
    {
        a_len--;
        b_len--;
    }
    if (a_len == 0 || b_len == 0)
        return a_len + b_len;
    if (allowed == 0)
        return 1;
    for (int from_a = 0; from_a <= 1; from_a++)
        for (int from_b = !from_a; from_b <= 1; from_b++)
        {
            int rest = count_slips(a, a_len - from_a, b, b_len - from_b, allowed - 1);

            best = Min(best, rest);
        }
    if (best > 0 && a_len > 1 && b_len > 1 && a[a_len - 1] == b[b_len - 2] && a[a_len - 2] == b[b_len - 1])
    {
        int rest = count_slips(a, a_len - 2, b, b_len - 2, allowed - 1);

        best = Min(best, rest);
    }
    return best + 1;
}

int
slips_between(Span typed, const char *meant)
{
    char a[LONGEST_NAME];
    char b[LONGEST_NAME];
    int a_len;
    int b_len;
    int allowed;
    int slips;

    Assert(strlen(meant) <= LONGEST_NAME);
    if (typed.len > LONGEST_NAME)
        return NOT_NEAR;
    a_len = fold(typed, a);
    b_len = fold(span_of_cstring(meant), b);
    allowed = (b_len >= SHORTEST_WITH_SLIP) + (b_len >= SHORTEST_WITH_TWO_SLIPS);
    slips = count_slips(a, a_len, b, b_len, allowed);
    return slips <= allowed ? slips : NOT_NEAR;
}

bool
is_listed(Span name, const char *list)
{
    for (Span rest = span_of_cstring(list); rest.len > 0; scan_take(&rest, ' '))
        if (span_equal(scan_until(&rest, ' '), name))
            return true;
    return false;
}
