/* Running the steps that take a bookmark from one version to the next. */
#ifndef CKPT_STATE_BOOKMARK_MIGRATION_H
#define CKPT_STATE_BOOKMARK_MIGRATION_H

#include "producer/faucet/envelope.h"
#include "store/call.h"

typedef struct Resolved
{
    NullableDatum data;
    NullableDatum migrated_from;
    NullableDatum legacy;
} Resolved;

/* The bookmark in the reader's version. Raises KP005, naming the key unless that is NO_KEY. */
Resolved migration_resolve(const Bookmark *stored, Shape reader, Span key);

/* Raises KP005 with one of envelope.h's objections. */
void raise_incompatible(Span key, const char *objection) __attribute__((noreturn));

#endif
