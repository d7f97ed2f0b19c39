/* JSON in UTF-8 to jsonb, as convert_from and the cast would make it, in any database encoding. */
#ifndef CKPT_VALUE_JSON_INPUT_H
#define CKPT_VALUE_JSON_INPUT_H

#include "codec/jsonb_parser.h"

/* It and its buffers lie in CurrentMemoryContext. It can be used again after an error. */
JsonbParser *json_input_begin(void);

/*
 * The result lasts until the next call, or until CurrentMemoryContext is reset. Raises an error of class 22
 * for a text that the cast refuses, or of class 54 for one past a limit.
 */
Datum json_input(JsonbParser *parser, Span utf8);

#endif
