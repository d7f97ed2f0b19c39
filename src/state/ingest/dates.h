/* Telling which fields could be read by DateStyle's order of day, month and year, as 01/02/2024 is. */
#ifndef CKPT_STATE_INGEST_DATES_H
#define CKPT_STATE_INGEST_DATES_H

#include "value/raw.h"

/* Whether it is a date or a timestamp, or has one anywhere inside. */
bool type_holds_dates(Oid type);

/* Whether someone set DateStyle for this session or role. Servers and drivers set it unasked. */
bool date_order_is_chosen(void);

/* A quick look. False means that every order reads the value alike. */
bool may_depend_on_date_order(RawValue value, Oid type);

#endif
