/* Reading UTF-8. */
#ifndef CKPT_CODEC_UTF8_H
#define CKPT_CODEC_UTF8_H

#include "codec/span.h"

/* The length of the longest prefix that is well-formed UTF-8 without U+0000. */
size_t utf8_valid_length(Span text);

/* These two take well-formed UTF-8. */
bool utf8_has_control(Span text);    /* C0, DEL or C1 */
bool utf8_is_white_space(Span text); /* all in Unicode's White_Space set */

#endif
