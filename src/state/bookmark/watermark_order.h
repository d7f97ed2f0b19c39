/* Which JSON values are watermarks, and how two of them compare. */
#ifndef CKPT_STATE_BOOKMARK_WATERMARK_ORDER_H
#define CKPT_STATE_BOOKMARK_WATERMARK_ORDER_H

#include "value/raw.h"

typedef enum WatermarkOrder
{
    WATERMARK_BELOW = -1,
    WATERMARK_EQUAL,
    WATERMARK_ABOVE,
    WATERMARK_INCOMPARABLE
} WatermarkOrder;

#define MAX_WATERMARK_ITEMS 8

bool is_watermark(RawValue value);

/* Where a stands beside b. Both must be watermarks. */
WatermarkOrder watermark_compare(RawValue a, RawValue b);

#endif
