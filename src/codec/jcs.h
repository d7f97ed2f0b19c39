/*
 * The strings, numbers and order of keys of RFC 8785, the JSON Canonicalization Scheme. A function that
 * writes adds no terminator, and returns the end of what it wrote.
 */
#ifndef CKPT_CODEC_JCS_H
#define CKPT_CODEC_JCS_H

#include "codec/span.h"

/* The inside of a string's quotes. It may be given in pieces, which need not end with a whole character. */
#define JCS_ESCAPE_GROWTH 6
char *jcs_escape(char *out, Span utf8);

/* Compares well-formed UTF-8 by its UTF-16 code units. */
int jcs_key_order(Span a, Span b);

/*
 * The number 0.DIGITS * 10^point in ECMAScript's notation, with all its digits but leading and trailing
 * zeros. That takes at most JCS_NUMBER_GROWTH bytes more than the digits.
 */
#define JCS_NUMBER_GROWTH 24
char *jcs_number(char *out, bool negative, Span digits, int point);

/* The same for a float as PostgreSQL prints it, such as -1.5e+20. It overwrites that text. */
char *jcs_printed_float(char *out, char *printed);

#endif
