/* What a RocketMQ-Rust node allows of a release checkpoint. These kinds have structure rules only. */
#ifndef CKPT_PRODUCER_ROCKETMQ_CAPABILITIES_H
#define CKPT_PRODUCER_ROCKETMQ_CAPABILITIES_H

#include "document/walk.h"

extern const DocType store_capabilities_type, capabilities_type;

/* Raises 23514 unless both documents are valid, then reports where the set exceeds the capabilities. */
void capabilities_check_set(RawValue manifest, RawValue capabilities, DocReading *reading);

#endif
