/* The second pass, over a document that is known to be invalid: it walks the nodes, and says what is wrong.
 */
#ifndef CKPT_SCHEMA_REPORT_REPORT_H
#define CKPT_SCHEMA_REPORT_REPORT_H

#include "schema/base/map.h"
#include "schema/plan/judge.h"

typedef struct Report
{
    Run *run;
    DocReading *reading;
    MemoryContext row_memory;
    Map *seen; /* the nodes and the rows that each spot has had */
    size_t path_bytes;
    bool first_only; /* one row is wanted, to quote in another's message */
} Report;

/* A value in the document. */
typedef struct Spot
{
    RawValue value;
    const DocPath *path;
    const void *id; /* its entry: null and booleans have no address of their own */
    bool secret;    /* it is, or is in, a fencing token */
} Spot;

/* Steps through the members or the items of a spot. It must not be copied, as spot points into it. */
typedef struct Children
{
    const Spot *parent;
    RawCursor keys;
    RawCursor values;
    uint32 taken;
    Span key;
    DocPath path;
    Spot spot;
} Children;

void report_violations(const SchemaProgram *program, RawValue document, DocReading *reading);

/* report.c. keyword is the one that applies the node, and is the code if the node is false. */
void report_node(Report *report, SchemaNode *node, const Spot *spot, Keyword keyword);
void report_row(Report *report, const Spot *spot, const char *code, const char *message);

/* The row is at a member of the spot, which may be absent. */
void report_member_row(Report *report, const Spot *spot, Span member, const char *code, const char *message);

/* The first violation of a node that fails. Its path is from the spot. */
const Violation *report_first(Report *report, SchemaNode *node, const Spot *spot, Keyword keyword);

void children_begin(Children *children, const Spot *parent);
bool children_next(Children *children, Report *report);

/* scalar.c */
void report_value_keywords(Report *report, const SchemaNode *node, const Spot *spot);
const char *describe_found(const Spot *spot);
const char *describe_types(TagSet types, Wholeness wholeness);
const char *describe_values(const RawValue *values, uint32 count, bool secret);

/* Reports a count that is outside the range. The noun is singular. */
void report_count(Report *report, const Spot *spot, uint32 count, CountRange range, Keyword min, Keyword max,
                  const char *noun);

/* container.c */
void report_array_keywords(Report *report, SchemaNode *node, const Spot *spot);
void report_object_keywords(Report *report, SchemaNode *node, const Spot *spot, Keyword keyword);
void report_unwanted(Report *report, const Spot *spot, Keyword keyword);

/* logic.c */
void report_logic_keywords(Report *report, const LogicKeywords *logic, const Spot *spot);

#endif
