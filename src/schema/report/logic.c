/* Violations of anyOf, oneOf, not and if. Of a union, the branch that the writer plainly meant is reported.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "schema/report/report.h"
#include "value/grow.h"
#include "value/json.h"
#include "value/text.h"

#define MAX_QUOTED_BRANCHES 3
#define MAX_GATHERED_PINS 1000

/* What the branches of a union say about one member of the object, through const and enum. */
typedef struct Tally
{
    Span key;
    bool has_const;
    bool is_listed; /* some branch has this very value */
    List *refusing; /* places in the list of branches, each once */
    List *pins;     /* of those branches */
} Tally;

static List *
branches_for_type(NodeList branches, RawValue value)
{
    Wholeness wholeness = value.type != RAW_NUMBER || raw_number_is_whole(value, false) ? WHOLE_WRITTEN
                          : raw_number_is_whole(value, true)                            ? WHOLE_VALUE
                                                                                        : ANY_NUMBER;
    List *left = NIL;

    for (uint32 i = 0; i < branches.count; i++)
        if ((branches.nodes[i]->may & TAG_BIT(raw_tag(value))) &&
            branches.nodes[i]->implied_wholeness <= wholeness)
            left = lappend(left, branches.nodes[i]);
    return left;
}

static void
tally_branch(Report *report, List **tallies, Map *by_key, int branch, const NamedNodes *properties,
             const Spot *spot)
{
    bool by_name = properties->names.count < raw_count(spot->value);
    uint32 count = by_name ? properties->names.count : raw_count(spot->value);
    RawCursor keys = raw_children(spot->value);

    run_spend(report->run, count);
    for (uint32 i = 0; i < count; i++)
    {
        Span key = by_name ? name_span(&properties->names.names[i]) : raw_next_key(&keys);
        const SchemaNode *property = named_node(properties, key);
        RawValue value;
        void **place;
        Tally *tally;

        if (property == NULL || property->pin == NULL ||
            (value = raw_member(spot->value, key)).type == RAW_ABSENT)
            continue;
        place = map_at_text(by_key, NULL, key);
        if ((tally = *place) == NULL)
        {
            *place = tally = palloc(sizeof *tally);
            *tally = (Tally){key, .has_const = false};
            *tallies = lappend(*tallies, tally);
        }
        tally->has_const |= property->pin->count == 1;
        if (value_set_find(property->pin, value) >= 0)
            tally->is_listed = true;
        else if (tally->refusing == NIL || llast_int(tally->refusing) != branch)
        {
            tally->refusing = lappend_int(tally->refusing, branch);
            tally->pins = lappend(tally->pins, unconstify(ValueSet *, property->pin));
        }
    }
}

/* The members of the object to which some branch gives a const. */
static List *
tally_members(Report *report, const List *branches, const Spot *spot)
{
    Map *by_key = map_new();
    List *tallies = NIL;
    ListCell *cell;

    for (int i = 0; i < list_length(branches); i++)
    {
        List *conjuncts = node_conjuncts(report->run->program, list_nth(branches, i));

        run_spend(report->run, list_length(conjuncts));
        foreach (cell, conjuncts)
        {
            const ObjectKeywords *object = ((const SchemaNode *) lfirst(cell))->object;

            if (object != NULL)
                tally_branch(report, &tallies, by_key, i, &object->properties, spot);
        }
        list_free(conjuncts);
    }
    foreach (cell, tallies)
        if (!((const Tally *) lfirst(cell))->has_const)
            tallies = foreach_delete_current(tallies, cell);
    return tallies;
}

static List *
branches_not_refusing(const List *branches, const List *tallies)
{
    bool *refuses = palloc0(list_length(branches));
    List *left = NIL;
    ListCell *tally;
    ListCell *cell;

    foreach (tally, tallies)
        foreach (cell, ((const Tally *) lfirst(tally))->refusing)
            refuses[lfirst_int(cell)] = true;
    foreach (cell, branches)
        if (!refuses[foreach_current_index(cell)])
            left = lappend(left, lfirst(cell));
    pfree(refuses);
    return left;
}

/*
 * The branches that no member rules out. If none is left, some member is wrong, and only the members that
 * single out one branch are asked.
 */
static List *
branches_for_members(const List *branches, const List *tallies)
{
    List *left = branches_not_refusing(branches, tallies);
    List *decisive = NIL;
    ListCell *cell;

    if (left != NIL)
        return left;
    foreach (cell, tallies)
    {
        Tally *tally = lfirst(cell);

        if (tally->is_listed && list_length(tally->refusing) == list_length(branches) - 1)
            decisive = lappend(decisive, tally);
    }
    return decisive ? branches_not_refusing(branches, decisive) : NIL;
}

static const char *
describe_pins(const List *pins, bool secret)
{
    Map *listed = map_new();
    RawValue *values = NULL;
    uint32 count = 0;
    int64 gathered = 0;
    ListCell *cell;

    foreach (cell, pins)
    {
        const ValueSet *pin = lfirst(cell);

        if ((gathered += pin->count) > MAX_GATHERED_PINS)
            return describe_values(NULL, 0, secret);

        for (uint32 i = 0; i < pin->count; i++)
        {
            void **seen = map_at_pair(listed, NULL, (void *) (uintptr_t) value_hash(pin->values[i], 0));

            if (*seen != NULL)
                continue;
            *seen = listed;
            values = grow_array(values, count, sizeof *values);
            values[count++] = pin->values[i];
        }
    }
    return describe_values(values, count, secret);
}

static const char *
explain_types(NodeList branches, const Spot *spot)
{
    Wholeness wholeness = WHOLE_VALUE;
    TagSet types = 0;

    for (uint32 i = 0; i < branches.count; i++)
    {
        types |= branches.nodes[i]->may;
        if (branches.nodes[i]->may & TAG_BIT(TAG_NUMBER))
            wholeness = Min(wholeness, branches.nodes[i]->implied_wholeness);
    }
    return psprintf("expected %s, found %s", types ? describe_types(types, wholeness) : "nothing here",
                    describe_found(spot));
}

static const char *
explain_member(Report *report, const Tally *tally, const Spot *spot)
{
    Children member;

    children_begin(&member, spot);
    children_skip_to(&member, raw_key_index(spot->value, tally->key));
    children_next(&member, report);
    return psprintf("expected %s to be %s, found %s", text_quoted(tally->key),
                    describe_pins(tally->pins, spot_is_secret(&member.spot)), describe_found(&member.spot));
}

/* Where the value, or one member, has none of the values that the branches list. Else NULL. */
static const char *
explain_pins(Report *report, const List *branches, const List *tallies, const Spot *spot)
{
    List *pins = NIL;
    ListCell *cell;

    foreach (cell, tallies)
    {
        const Tally *tally = lfirst(cell);

        if (list_length(tally->refusing) == list_length(branches))
            return explain_member(report, tally, spot);
    }
    foreach (cell, branches)
    {
        const ValueSet *pin = ((const SchemaNode *) lfirst(cell))->pin;

        if (pin == NULL || value_set_find(pin, spot->value) >= 0)
            return NULL;
        pins = lappend(pins, unconstify(ValueSet *, pin));
    }
    return psprintf("expected %s, found %s", describe_pins(pins, spot_is_secret(spot)), describe_found(spot));
}

/* Quotes the first fault of the first few branches. A quoted union quotes no further. */
static const char *
explain_branches(Report *report, const List *branches, const Spot *spot, Keyword keyword)
{
    StringInfoData out;

    initStringInfo(&out);
    appendStringInfoString(&out, "matches no alternative");
    for (int i = 0; i < Min(list_length(branches), MAX_QUOTED_BRANCHES) && !report->first_only; i++)
    {
        const Violation *first = report_first(report, list_nth(branches, i), spot, keyword);

        appendStringInfoString(&out, i == 0 ? ": either " : "; or ");
        if (first->path[1] != '\0')
            appendStringInfo(
                &out, "%s: ", text_clipped(span_of_cstring(first->path + 1 + (first->path[1] == '.')), 80));
        appendStringInfoString(&out, first->message);
    }
    if (list_length(branches) > MAX_QUOTED_BRANCHES && !report->first_only)
        appendStringInfo(&out, "; or %d more", list_length(branches) - MAX_QUOTED_BRANCHES);
    return out.data;
}

static bool
has_required(Report *report, SchemaNode *branch, RawValue object)
{
    List *conjuncts = node_conjuncts(report->run->program, branch);
    bool has_all = true;
    ListCell *cell;

    run_spend(report->run, list_length(conjuncts));
    foreach (cell, conjuncts)
    {
        const ObjectKeywords *keywords = ((const SchemaNode *) lfirst(cell))->object;

        for (uint32 i = 0; has_all && keywords != NULL && i < keywords->required.count; i++)
        {
            run_spend(report->run, 1);
            has_all = name_member(object, &keywords->required.names[i]).type != RAW_ABSENT;
        }
    }
    list_free(conjuncts);
    return has_all;
}

/* The branches that have all their required keys, or all of them if none has. */
static List *
branches_for_keys(Report *report, List *branches, RawValue value)
{
    List *left = NIL;
    ListCell *cell;

    foreach (cell, branches)
        if (value.type == RAW_OBJECT && has_required(report, lfirst(cell), value))
            left = lappend(left, lfirst(cell));
    return left ? left : branches;
}

/* A discriminator's value, or what its mapping makes of that, is a branch's $ref or the last word of it. */
static bool
is_named_by(Span reference, Span name)
{
    size_t start = reference.len - name.len;

    return reference.len >= name.len && memcmp(reference.data + start, name.data, name.len) == 0 &&
           (start == 0 || reference.data[start - 1] == '/');
}

/* NULL unless OpenAPI's discriminator names exactly one branch. */
static pg_noinline SchemaNode *
discriminated_branch(const Union *alternatives, RawValue discriminator, RawValue object)
{
    RawValue property = raw_field(discriminator, "propertyName");
    RawCursor sources = raw_children(alternatives->source);
    SchemaNode *named = NULL;
    RawValue name;
    RawValue mapped;

    if (property.type != RAW_STRING || (name = raw_member(object, raw_text(property))).type != RAW_STRING)
        return NULL;
    if ((mapped = raw_member(raw_field(discriminator, "mapping"), raw_text(name))).type == RAW_STRING)
        name = mapped;
    for (uint32 i = 0; i < alternatives->branches.count; i++)
    {
        RawValue reference = raw_field(raw_next(&sources), "$ref");

        if (reference.type != RAW_STRING || !is_named_by(raw_text(reference), raw_text(name)))
            continue;
        if (named != NULL)
            return NULL;
        named = alternatives->branches.nodes[i];
    }
    return named;
}

/* Returns the one branch that is left, or else sets the message for the keyword. */
static SchemaNode *
choose_branch(Report *report, NodeList branches, const Spot *spot, Keyword keyword, const char **message)
{
    List *typed = branches_for_type(branches, spot->value);
    List *tallies =
        list_length(typed) > 1 && spot->value.type == RAW_OBJECT ? tally_members(report, typed, spot) : NIL;
    List *left = branches_for_members(typed, tallies);

    left = branches_for_keys(report, left ? left : typed, spot->value);
    if (list_length(left) == 1)
        return linitial(left);
    if (typed == NIL)
        *message = explain_types(branches, spot);
    else if ((*message = explain_pins(report, typed, tallies, spot)) == NULL)
        *message = explain_branches(report, left, spot, keyword);
    return NULL;
}

/* Choosing takes memory for each branch, and so has a context of its own. */
static pg_noinline SchemaNode *
report_no_branch(Report *report, NodeList branches, const Spot *spot, Keyword keyword)
{
    MemoryContext choosing =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt schema union", ALLOCSET_DEFAULT_SIZES);
    MemoryContext before = MemoryContextSwitchTo(choosing);
    const char *message = NULL;
    SchemaNode *branch = choose_branch(report, branches, spot, keyword, &message);

    MemoryContextSwitchTo(before);
    if (branch == NULL)
        report_row(report, spot, keyword, message);
    MemoryContextDelete(choosing);
    return branch;
}

static void
report_union(Report *report, const LogicKeywords *logic, const Spot *spot, Keyword keyword)
{
    const Union *alternatives = keyword == KW_ANY_OF ? &logic->any_of : &logic->one_of;
    NodeList branches = alternatives->branches;
    SchemaNode *meant;
    uint32 first = 0;

    for (uint32 i = 0; i < branches.count; i++)
    {
        if (report->reading->done)
            return;
        if (!node_admits(branches.nodes[i], spot->value, report->run))
            continue;
        if (keyword == KW_ANY_OF)
            return;
        if (first > 0)
        {
            report_row(
                report, spot, keyword,
                psprintf("expected exactly one alternative to match, found that %u and %u do", first, i + 1));
            return;
        }
        first = i + 1;
    }
    if (branches.count == 0 || first > 0)
        return;
    if ((meant = discriminated_branch(alternatives, logic->discriminator, spot->value)) == NULL &&
        (meant = report_no_branch(report, branches, spot, keyword)) == NULL)
        return;
    while (branches.nodes[first] != meant)
        first++;
    report_node(report, meant, spot, route_by_index(spot->route, keyword, first));
}

static const char *
explain_not(const SchemaNode *negated, const Spot *spot)
{
    const NameTable *required = negated->same->object ? &negated->same->object->required : NULL;

    if (required && required->count > 0 && spot->value.type == RAW_OBJECT)
        return psprintf("found an object with %s%s that the schema rules out",
                        text_quoted(name_span(&required->names[0])),
                        required->count == 1 ? ""
                        : required->count == 2
                            ? psprintf(" and %s", text_quoted(name_span(&required->names[1])))
                            : psprintf(" and %u other fields", required->count - 1));
    return psprintf("found %s, which the schema rules out", describe_found(spot));
}

void
report_logic_keywords(Report *report, const LogicKeywords *logic, const Spot *spot)
{
    report_union(report, logic, spot, KW_ANY_OF);
    report_union(report, logic, spot, KW_ONE_OF);
    if (logic->negated && node_admits(logic->negated, spot->value, report->run))
        report_row(report, spot, KW_NOT, explain_not(logic->negated, spot));
    if (logic->condition && node_admits(logic->condition, spot->value, report->run))
        report_node(report, logic->then, spot, route_by(spot->route, KW_THEN));
    else
        report_node(report, logic->otherwise, spot, route_by(spot->route, KW_ELSE));
}
