/* The canonical text of jsonb, by RFC 8785 but with all of a number's digits, and its hash. */
#ifndef CKPT_VALUE_CANONICAL_H
#define CKPT_VALUE_CANONICAL_H

#include "codec/sha256.h"
#include "value/canonical_writer.h"

/* The SHA-256 of the canonical text in UTF-8. It must not be called between sha256_begin and sha256_end. */
void json_fingerprint(Datum jsonb, uint8 digest[SHA256_BYTES]);

void canonical_value(CanonicalWriter *writer, RawValue value);

#endif
