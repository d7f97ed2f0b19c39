/* The records that were set aside. */
#ifndef CKPT_STATE_INGEST_REJECT_H
#define CKPT_STATE_INGEST_REJECT_H

#include "store/store.h"

extern Table reject_table;

/* A record with an origin is known by that and its bytes. The data of either is NULL for none. */
typedef struct Arrival
{
    Span origin;
    Span record;
} Arrival;

/* A record that has a reject already keeps it, with the new cause. */
void reject_store(Call *call, Span key, Arrival arrival, const char *sqlstate, Span message);

/* Removes the record's reject, if it has one. */
void reject_clear(Call *call, Span key, Arrival arrival);

/* Tells quickly, of most origins, that they have no reject. */
typedef struct OriginFilter
{
    bool is_empty;
    uint8 *bits; /* NULL if there were too many rejects to read */
    uint32 mask;
} OriginFilter;

/* For about count origins, which all start with this text. */
OriginFilter origin_filter_read(Call *call, Span key, Span common, uint32 count);
void origin_filter_add(OriginFilter *filter, Span origin);
bool origin_filter_passes(const OriginFilter *filter, Span origin);

/* For key_drop, of a name that is no listed key. False if it has no rejects. */
bool rejects_drop(Call *call, Span key);

#endif
