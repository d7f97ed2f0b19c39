/* One label of an internationalised host name. Plain C. */
#ifndef CKPT_SCHEMA_FORMATS_LABEL_H
#define CKPT_SCHEMA_FORMATS_LABEL_H

#include "codec/span.h"

#define LONGEST_LABEL 63

typedef struct Label
{
    uint32_t codes[LONGEST_LABEL];
    size_t count;
} Label;

/* Punycode (RFC 3492), without the "xn--". The text is at most LONGEST_LABEL letters, digits and hyphens. */
bool punycode_decode(Span text, Label *out);
size_t punycode_length(const Label *label);

/* What RFC 5891 to 5893 ask of a label's characters. */
typedef struct LabelTraits
{
    bool is_allowed;
    bool is_right_to_left;
    bool meets_bidi_rule; /* which every label must, if any in the name is right-to-left */
} LabelTraits;

LabelTraits label_traits(const Label *label);

#endif
