/* Suggesting the name that a misspelt one was meant to be. */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "codec/ascii.h"
#include "document/spelling.h"

/* Longer than the names that people type, and short enough for the edit distance to be cheap. */
#define LONGEST_MISSPELLING 64
#define MOST_EDITS 3
#define NOT_NEAR PG_INT32_MAX

/* Without case and punctuation, so that checkpoint_id and checkpointId are the same. Empty for a long name.
 */
static Span
fold_name(Span name, char *buffer)
{
    size_t len = 0;

    if (name.len <= LONGEST_MISSPELLING)
        for (size_t i = 0; i < name.len; i++)
            if (is_letter(name.data[i]) || is_digit(name.data[i]) || IS_HIGHBIT_SET(name.data[i]))
                buffer[len++] = (char) pg_ascii_tolower((unsigned char) name.data[i]);
    return span_of(buffer, len);
}

static bool
differ_by_one_swap(Span a, Span b)
{
    size_t i = 0;

    while (a.len == b.len && i < a.len && a.data[i] == b.data[i])
        i++;
    return a.len == b.len && i + 1 < a.len && a.data[i] == b.data[i + 1] && a.data[i + 1] == b.data[i] &&
           memcmp(a.data + i + 2, b.data + i + 2, a.len - i - 2) == 0;
}

/* Near is an edit for every three characters, or one name cut short to no less than a third, as in "seq". */
static int
distance_between(Span a, Span b)
{
    int a_chars = pg_mbstrlen_with_len(a.data, (int) a.len);
    int b_chars = pg_mbstrlen_with_len(b.data, (int) b.len);
    int shorter = Min(a_chars, b_chars);
    int longer = Max(a_chars, b_chars);
    int allowed = Min(longer / 3, MOST_EDITS);
    int edits;

    if (shorter == 0)
        return NOT_NEAR;
    edits = differ_by_one_swap(a, b) ? 1
                                     : varstr_levenshtein_less_equal(a.data, (int) a.len, b.data, (int) b.len,
                                                                     1, 1, 1, allowed, true);
    if (edits <= allowed)
        return edits;
    if (shorter >= 3 && shorter * 3 >= longer && (span_starts_with(a, b) || span_starts_with(b, a)))
        return longer - shorter;
    return NOT_NEAR;
}

const Span *
nearest_name(Span typed, const Span *candidates, int count)
{
    char typed_buffer[LONGEST_MISSPELLING];
    char known_buffer[LONGEST_MISSPELLING];
    Span folded = fold_name(typed, typed_buffer);
    const Span *nearest = NULL;
    int best = NOT_NEAR;
    /* PostgreSQL's edit distance frees nothing. */
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt spelling", ALLOCSET_DEFAULT_SIZES);
    MemoryContext before = MemoryContextSwitchTo(scratch);

    for (int i = 0; i < count; i++)
    {
        int distance = distance_between(folded, fold_name(candidates[i], known_buffer));

        CHECK_FOR_INTERRUPTS();
        MemoryContextReset(scratch);
        if (distance < best)
        {
            best = distance;
            nearest = &candidates[i];
        }
    }
    MemoryContextSwitchTo(before);
    MemoryContextDelete(scratch);
    return nearest;
}
