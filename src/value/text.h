/* Text between the database's encoding, UTF-8 and messages. */
#ifndef CKPT_VALUE_TEXT_H
#define CKPT_VALUE_TEXT_H

#include "value/raw.h"

/* The contents of a text or bytea datum. */
Span span_of_datum(Datum datum);

/* A text or bytea datum with these contents. */
Datum span_to_datum(Span span);

/* Both return their argument where nothing changes, and raise for a character that the target cannot hold. */
Span text_to_utf8(Span text);
Span text_from_utf8(Span utf8);

/* psprintf, for a function that passes on its own arguments. */
char *text_formatted(const char *format, va_list arguments) pg_attribute_printf(1, 0);

/* For messages: at most limit bytes, and "..." where there were more. */
char *text_clipped(Span text, size_t limit);

/* For messages: a short form in JSON's quotes. */
char *text_quoted(Span text);

/* For messages: the value itself where it is a scalar, else its type. */
const char *describe_value(RawValue value);
const char *describe_type(RawType type);

#endif
