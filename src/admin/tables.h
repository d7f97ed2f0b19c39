/* Every private table, for the calls that go over them all. */
#ifndef CKPT_ADMIN_TABLES_H
#define CKPT_ADMIN_TABLES_H

#include "store/table.h"

extern Table *const private_tables[];
extern const int private_table_count;

#endif
