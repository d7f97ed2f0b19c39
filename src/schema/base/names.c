/* Filling a table of names. */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "schema/base/names.h"

void
names_init(NameTable *table, SchemaProgram *program, uint32 capacity)
{
    *table = (NameTable){0};
    if (capacity == 0)
        return;
    table->mask = pg_nextpower2_32(capacity * 4) - 1;
    table->shift = 64 - pg_ceil_log2_32(table->mask + 1);
    table->names = PROGRAM_ARRAY(program, HashedName, capacity);
    table->slots = PROGRAM_ARRAY(program, uint32, table->mask + 1);
}

uint32
names_add(NameTable *table, Span text, uint32 id)
{
    HashedName name = name_of(text);
    uint32 at = name_slot(table, &name);

    CHECK_FOR_INTERRUPTS();
    for (; table->slots[at] != 0; at = (at + 1) & table->mask)
        if (name_equal(&name, &table->names[table->slots[at] - 1]))
            return table->names[table->slots[at] - 1].id;

    name.id = id;
    table->names[table->count++] = name;
    table->slots[at] = table->count;
    table->longest = Max(table->longest, name.len);
    return id;
}
