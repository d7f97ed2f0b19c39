/* The formats' parsers, by family. They are plain C, so that they can be fuzzed, and take any bytes. */
#ifndef CKPT_SCHEMA_FORMATS_CHECKS_H
#define CKPT_SCHEMA_FORMATS_CHECKS_H

#include "codec/scan.h"

/* time.c */
bool format_date(Span text);
bool format_time(Span text);
bool format_date_time(Span text);
bool format_duration(Span text);

/* address.c */
bool format_ipv4(Span text);
bool format_ipv6(Span text);
bool format_email(Span text);
bool format_idn_email(Span text);

/* host.c */
bool format_plain_hostname(Span text); /* as before draft-07, when "xn--" meant nothing */
bool format_hostname(Span text);
bool format_idn_hostname(Span text);

/* uri.c */
bool format_uri(Span text);
bool format_uri_reference(Span text);
bool format_iri(Span text);
bool format_iri_reference(Span text);
bool format_uri_template(Span text);

/* id.c */
bool format_uuid(Span text);
bool format_byte(Span text);
bool format_json_pointer(Span text);
bool format_relative_pointer(Span text);
bool format_relative_pointer_2020(Span text); /* which may also move within an array, as in "0+1" */

#endif
