/* Who may do what on which keys. */
#ifndef CKPT_GATE_ACCESS_H
#define CKPT_GATE_ACCESS_H

#include "gate/arguments.h"
#include "gate/prefix.h"
#include "store/row.h"

enum
{
    GRANT_PREFIX,
    GRANT_GRANTEE,
    GRANT_LEVEL,
    GRANT_LEGACY_REACH
};

extern Table grant_table;

typedef enum Access
{
    ACCESS_NONE,
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ADMIN
} Access;

extern const char *const access_names[];

typedef struct Grant
{
    Prefix prefix;
    Oid grantee;
    Access level;
} Grant;

Grant grant_of_row(const Row *row);

/* The argument "level". Raises 22023 unless it is read, write or admin. */
Access access_argument(const Call *call, int number);

/* The prefix of every key. */
#define ALL_KEYS span_of("", 0)

/* Registers the callbacks that keep the cache of grants current. */
void access_init(void);

/* Makes the next check read the grants anew. A commit is visible a moment before its invalidations arrive. */
void access_forget(void);

/* The caller's level on a key, or on all keys with a prefix. */
Access access_to(Span key);

/* These raise 42501. They need no lock, and may take one on grant_data. */
void access_require_prefix(const Call *call, Prefix keys, Access needed);
void access_require(const Call *call, Span key, Access needed);
void access_require_any_grant(const Call *call);

#endif
