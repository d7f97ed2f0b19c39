/* What differs between versions of PostgreSQL in arithmetic that reports a failure without raising it. */
#ifndef CKPT_COMPAT_NUMERIC_H
#define CKPT_COMPAT_NUMERIC_H

#include "utils/numeric.h"

#if PG_VERSION_NUM >= 190000
#include "nodes/miscnodes.h"

/* TRY_NUMERIC(add) is the server's addition, which takes NUMERIC_FAULT(&fault) as its last argument. */
#define TRY_NUMERIC(operation) numeric_##operation##_safe
typedef ErrorSaveContext NumericFault;
typedef Numeric (*NumericOperation)(Numeric, Numeric, Node *);
#define NO_NUMERIC_FAULT ((NumericFault){T_ErrorSaveContext})
#define NUMERIC_FAULT(fault) ((Node *) (fault))
#define NUMERIC_FAILED(fault) ((fault).error_occurred)
#else
#define TRY_NUMERIC(operation) numeric_##operation##_opt_error
typedef bool NumericFault;
typedef Numeric (*NumericOperation)(Numeric, Numeric, bool *);
#define NO_NUMERIC_FAULT false
#define NUMERIC_FAULT(fault) (fault)
#define NUMERIC_FAILED(fault) (fault)
#endif

#endif
