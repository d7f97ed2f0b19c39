/* A hash table for the compiler and the report. A key is an owner, and either some bytes or a second pointer.
 */
#ifndef CKPT_SCHEMA_BASE_MAP_H
#define CKPT_SCHEMA_BASE_MAP_H

#include "codec/span.h"

typedef struct map_hash Map;

Map *map_new(void);

/*
 * Where the key's value is kept, which is NULL for a new key. The place is good until the next key is added.
 * The bytes are not copied.
 */
void **map_at_text(Map *map, const void *owner, Span bytes);
void **map_at_pair(Map *map, const void *owner, const void *other);

/* The value or NULL. These add no key. */
void *map_get_text(Map *map, const void *owner, Span bytes);
void *map_get_pair(Map *map, const void *owner, const void *other);

#endif
