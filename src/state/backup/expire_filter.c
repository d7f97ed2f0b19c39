/* Refusing a query that filters the result of manifest_expire, which hides rows and spares no manifest. */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "value/sql_function.h"

/* The call's place in the query's FROM, or NULL. */
static const RelOptInfo *
relation_of(const PlannerInfo *planner, const Node *call)
{
    for (int i = 1; i < planner->simple_rel_array_size; i++)
    {
        const RangeTblEntry *entry = planner->simple_rte_array[i];
        ListCell *cell;

        if (planner->simple_rel_array[i] == NULL || entry->rtekind != RTE_FUNCTION)
            continue;
        foreach (cell, entry->functions)
            if (lfirst_node(RangeTblFunction, cell)->funcexpr == call)
                return planner->simple_rel_array[i];
    }
    return NULL;
}

static bool
has_anti_join(const PlannerInfo *planner)
{
    ListCell *cell;

    foreach (cell, planner->join_info_list)
        if (lfirst_node(SpecialJoinInfo, cell)->jointype == JOIN_ANTI)
            return true;
    return false;
}

/* The ON of an outer join hides no row. NOT EXISTS is planned as one, and does. */
static bool
is_filtered(const PlannerInfo *planner, const RelOptInfo *relation)
{
    ListCell *cell;

    foreach (cell, list_concat_copy(relation->baserestrictinfo, relation->joininfo))
    {
        const RestrictInfo *condition = lfirst_node(RestrictInfo, cell);

        if (bms_is_member((int) relation->relid, condition->clause_relids) &&
            (condition->is_pushed_down || has_anti_join(planner)))
            return true;
    }
    return relation->has_eclass_joins;
}

/*
 * Whether this query is in a WITH, and the main query has a condition on its rows alone. A join with it is
 * left as the way to act on what was retired. The queries of a WITH are planned first, and in order.
 */
static bool
is_filtered_as_cte(PlannerInfo *outer)
{
    const CommonTableExpr *cte;
    ListCell *cell;

    if (outer == NULL || list_length(outer->cte_plan_ids) >= list_length(outer->parse->cteList))
        return false;
    cte = list_nth(outer->parse->cteList, list_length(outer->cte_plan_ids));
    foreach (cell, make_ands_implicit((Expr *) outer->parse->jointree->quals))
    {
        const RangeTblEntry *entry;
        int number;

        if (!bms_get_singleton_member(pull_varnos(outer, lfirst(cell)), &number))
            continue;
        entry = rt_fetch(number, outer->parse->rtable);
        if (entry->rtekind == RTE_CTE && entry->ctelevelsup == 0 && strcmp(entry->ctename, cte->ctename) == 0)
            return true;
    }
    return false;
}

/* The planner asks for a function's number of rows once it has handed each condition to its relations. */
SQL_FUNCTION(ckpt_manifest_expire_support)
{
    const SupportRequestRows *request = (SupportRequestRows *) PG_GETARG_POINTER(0);
    const RelOptInfo *relation;

    if (!IsA(request, SupportRequestRows) || request->root == NULL)
        PG_RETURN_POINTER(NULL);
    relation = relation_of(request->root, request->node);
    if ((relation && is_filtered(request->root, relation)) || is_filtered_as_cte(request->root->parent_root))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg(
                "a condition on the result of ckpt.manifest_expire would hide rows, and spare no manifest"),
            errhint("Filter the rows of ckpt.manifest_plan, and pass their ids to ckpt.manifest_retire. "
                    "To keep a manifest for good, use ckpt.manifest_hold."));
    PG_RETURN_POINTER(NULL);
}
