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

/* What the report keeps costs steps, so that the limit on steps also bounds its memory. */
#define STEPS_PER_ENTRY 32

/* A way through the schema, linked through the stack: a keyword, and perhaps one of its members or items. */
typedef struct Route
{
    const struct Route *parent;
    Span name;
    Keyword keyword; /* KEYWORD_COUNT at the root */
    bool has_index;
    uint32 index;
} Route;

static inline Route
route_by(const Route *parent, Keyword keyword)
{
    return (Route){parent, .keyword = keyword};
}

static inline Route
route_by_name(const Route *parent, Keyword keyword, Span name)
{
    return (Route){parent, name, keyword};
}

static inline Route
route_by_index(const Route *parent, Keyword keyword, uint32 index)
{
    return (Route){parent, .keyword = keyword, .has_index = true, .index = index};
}

typedef struct Secrets
{
    Run *run;
    Map *applying; /* the nodes that could apply to each spot */
} Secrets;

/* A value in the document, and how the schema has come to it. */
typedef struct Spot
{
    RawValue value;
    const DocPath *path;
    const void *id;     /* its entry: null and booleans have no address of their own */
    const Route *route; /* to the node that is being applied */
    const struct Spot *parent;
    const DocPath *step; /* from the parent. NULL for the document, and for a key */
    Secrets *secrets;    /* NULL if the schema has none */
    bool in_token;       /* it is, or is in, a fencing token */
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

/* report.c. The route leads to the node. Its keyword is the code if the node is false. */
void report_node(Report *report, SchemaNode *node, const Spot *spot, Route route);

/* The first violation of a node that fails. Its path is from the spot. */
const Violation *report_first(Report *report, SchemaNode *node, const Spot *spot, Keyword keyword);

/* A row for a keyword of the spot's node, or for what is at the end of a route. */
void report_row(Report *report, const Spot *spot, Keyword keyword, const char *message);
void report_routed_row(Report *report, const Spot *spot, const Route *route, const char *code,
                       const char *message);

/* The row is at a member of the spot, which may be absent. */
void report_member_row(Report *report, const Spot *spot, Span member, const Route *route, const char *code,
                       const char *message);

void children_begin(Children *children, const Spot *parent);
bool children_next(Children *children, Report *report);

/* Makes this the index of the next child. It must not lie before the one that would come. */
void children_skip_to(Children *children, uint32 index);

/* route.c. The map has a route to each node that allOf and references make apply with this one. */
Route route_to_conjunct(const Route *route, const SchemaNode *node, uint32 index);
Map *routes_to_conjuncts(const Route *route, SchemaNode *node, Run *run);
char *route_text(const Route *route);

/* secret.c */
bool spot_is_secret(const Spot *spot);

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
void report_object_keywords(Report *report, SchemaNode *node, const Spot *spot);
void report_unwanted(Report *report, const Spot *spot, const Route *route, Keyword keyword);

/* logic.c */
void report_logic_keywords(Report *report, const LogicKeywords *logic, const Spot *spot);

#endif
