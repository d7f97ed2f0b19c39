/* The base64 fields of a batch. One pass checks each, and feeds it to the running hash or keeps it if asked.
 */
#ifndef CKPT_PRODUCER_LAMINAR_PAYLOAD_H
#define CKPT_PRODUCER_LAMINAR_PAYLOAD_H

#include "codec/big_endian.h"
#include "document/walk.h"

#define MAX_PAYLOAD_BYTES ((size_t) 16 << 20)
#define MAX_BATCH_BYTES ((size_t) 64 << 20)

/* The fingerprint writes a length in this many bytes. */
#define FRAME_LENGTH_BYTES 16

extern const DocType payload_type;

typedef struct PayloadPass
{
    bool hash;
    bool keep;
    uint64 total_bytes;
} PayloadPass;

/* Writes a length for the fingerprint, and returns the end of it. */
static inline uint8 *
frame_length(uint8 *out, uint64 length)
{
    return big_endian_store(big_endian_store(out, 0, 8), length, 8);
}

/* Reads the optional field "below" of the entry at path. Returns its bytes if they are to be kept, else NULL.
 */
bytea *payload_read(DocReading *reading, const DocPath *path, const char *below, DocValue *field,
                    PayloadPass *pass);

#endif
