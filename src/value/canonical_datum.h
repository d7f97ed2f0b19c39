/* The fingerprint of to_jsonb(value) for a value of any type, without making the jsonb. */
#ifndef CKPT_VALUE_CANONICAL_DATUM_H
#define CKPT_VALUE_CANONICAL_DATUM_H

#include "codec/sha256.h"

/* Keeps what it learns about types in the memory context that it was made in. */
typedef struct DatumHasher DatumHasher;

DatumHasher *datum_hasher_new(Oid type, MemoryContext memory);

/* The session's settings play no part; see output_settings.h. Leaves garbage in the current context. */
void datum_fingerprint(DatumHasher *hasher, NullableDatum value, uint8 digest[SHA256_BYTES]);

#endif
