#include "postgres.h"

#include "state/cursor.h"

char *
cursor_describe(uint64 position)
{
    return position > 0 ? psprintf("at " UINT64_FORMAT, position) : "absent";
}

void
cursor_set(Key *key, uint64 position, uint64 token)
{
    Row *row = &key->row;

    row_set(row, KEY_CURSOR_ID, position > 0 ? some_u64(position) : NONE);
    row_set(row, KEY_CURSOR_TOKEN, position > 0 ? some_u64(token) : NONE);
    row_set(row, KEY_CURSOR_FROM, NONE);
    row_set(row, KEY_CURSOR_DIGEST, NONE);
    row_set(row, KEY_CURSOR_UPDATED_AT, some_now());
    if (position > cursor_peak(key))
        row_set(row, KEY_CURSOR_PEAK, row_nullable(row, KEY_CURSOR_ID));
}
