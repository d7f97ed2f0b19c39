/* Finding the calls that would never run: in a CTE that nothing reads, or in the select list of EXISTS. */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"

#include "compat/executor.h"
#include "gate/unrun.h"

static const char *const writes[] = {
    "batch_abort",
    "batch_commit",
    "bookmark_compare_and_put",
    "bookmark_put_returning",
    "chain_append",
    "cursor_advance",
    "cursor_advance_batch",
    "cut_ingest",
    "cut_put",
    "fence_check",
    "files_expire",
    "files_forget",
    "ingest",
    "ingest_lines",
    "item_claim",
    "lease_acquire",
    "lease_release",
    "lease_renew",
    "manifest_expire",
    "manifest_put",
    "manifest_report",
    "manifest_retire",
    "manifest_tag",
    "prune",
    "reject_put",
    "reject_remove",
    "restore_fail",
    "restore_record",
    "set_register",
    "source_check",
    "status_report",
    "watermark_advance",
};

static planner_hook_type next_planner;

static void
refuse_if_write(Oid function, const char *place)
{
    const char *name = get_func_name(function);

    for (size_t i = 0; name && i < lengthof(writes); i++)
        if (strcmp(name, writes[i]) == 0 &&
            strcmp(get_namespace_name(get_func_namespace(function)), "ckpt") == 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("ckpt.%s would never run, because it is in %s", name, place),
                    errhint("Make the call a statement of its own, in the same transaction."));
}

static bool
refuse_writes(Node *node, void *place)
{
    if (node == NULL)
        return false;
    if (IsA(node, Query))
        return query_tree_walker((Query *) node, refuse_writes, place, 0);
    if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid >= FirstNormalObjectId)
        refuse_if_write(((FuncExpr *) node)->funcid, place);
    return expression_tree_walker(node, refuse_writes, place);
}

typedef struct References
{
    const char *name;
    Index depth;
    int count;
} References;

static bool
count_references(Node *node, void *context)
{
    References *references = context;

    if (node == NULL)
        return false;
    if (IsA(node, RangeTblEntry))
    {
        const RangeTblEntry *entry = (RangeTblEntry *) node;

        references->count += entry->rtekind == RTE_CTE && entry->ctelevelsup == references->depth &&
                             strcmp(entry->ctename, references->name) == 0;
        return false;
    }
    if (!IsA(node, Query))
        return expression_tree_walker(node, count_references, context);
    references->depth++;
    query_tree_walker((Query *) node, count_references, context, QTW_EXAMINE_RTES_BEFORE);
    references->depth--;
    return false;
}

/* A CTE that only unread ones read is unread too. Those come later in the list. */
static void
check_ctes(const List *ctes)
{
    List *unread = NIL;

    for (int i = list_length(ctes) - 1; i >= 0; i--)
    {
        const CommonTableExpr *cte = list_nth(ctes, i);
        References references = {cte->ctename};

        count_references((Node *) unread, &references);
        if (((Query *) cte->ctequery)->commandType == CMD_SELECT && references.count == cte->cterefcount)
        {
            refuse_writes(cte->ctequery, "a CTE that nothing reads");
            unread = lappend(unread, cte->ctequery);
        }
    }
}

/* As the planner's simplify_EXISTS_query decides it. */
static bool
drops_select_list(const Query *query)
{
    return !query->setOperations && !query->hasAggs && !query->groupingSets && !query->hasWindowFuncs &&
           !query->hasTargetSRFs && !query->hasModifyingCTE && !query->havingQual && !query->limitOffset &&
           !query->rowMarks;
}

static void check_query(Query *query);

static bool
check_sublinks(Node *node, void *unused)
{
    if (node == NULL)
        return false;
    if (IsA(node, SubLink))
    {
        Query *query = (Query *) ((SubLink *) node)->subselect;

        if (((SubLink *) node)->subLinkType == EXISTS_SUBLINK && drops_select_list(query))
            refuse_writes((Node *) query->targetList, "the select list of EXISTS");
        check_query(query);
    }
    return !IsA(node, Query) && expression_tree_walker(node, check_sublinks, unused);
}

/* Every query of the connection comes here, so expressions are walked only where the parser saw a sublink. */
static void
check_query(Query *query)
{
    const ListCell *cell;

    check_stack_depth();
    check_ctes(query->cteList);
    foreach (cell, query->cteList)
        check_query((Query *) ((CommonTableExpr *) lfirst(cell))->ctequery);
    foreach (cell, query->rtable)
        if (((RangeTblEntry *) lfirst(cell))->rtekind == RTE_SUBQUERY)
            check_query(((RangeTblEntry *) lfirst(cell))->subquery);
    if (query->hasSubLinks)
        query_tree_walker(query, check_sublinks, NULL, QTW_IGNORE_RC_SUBQUERIES);
}

static PlannedStmt *
plan(Query *query, const char *text, int options, ParamListInfo parameters FROM_19(ExplainState *explain))
{
    check_query(query);
    return (next_planner ? next_planner : standard_planner)(query, text, options,
                                                            parameters FROM_19(explain));
}

void
unrun_writes_init(void)
{
    next_planner = planner_hook;
    planner_hook = plan;
}
