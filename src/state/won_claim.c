/*
 * The claims that running statements have won. The planner copies a filter to the scan of every partition, so
 * a win belongs to the statement and not to the call site. A statement is known by its executor's memory and
 * its command id.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "state/won_claim.h"

/* One for each call site, in its statement's memory. */
typedef struct Site
{
    dlist_node node; /* in wins, once it has won */
    MemoryContextCallback on_end;
    MemoryContext statement;
    bool reads_column;
    CommandId command;
    TransactionId winner;
    ClaimName claim;
} Site;

static dlist_head wins = DLIST_STATIC_INIT(wins);

/* The planner turns a column of "SELECT 'a' UNION ALL ..." into its constants, which were written before the
 * call. */
static bool
reads_column(Node *node, void *call)
{
    int written_at = exprLocation(node);

    if (node == NULL)
        return false;
    if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, SubPlan) ||
        (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN))
        return true;
    if ((IsA(node, Const) || IsA(node, Param)) && written_at >= 0 &&
        written_at < ((FuncExpr *) call)->location)
        return true;
    return expression_tree_walker(node, reads_column, call);
}

static bool
is_executor(MemoryContext memory)
{
    return memory && strcmp(memory->name, "ExecutorState") == 0;
}

/* A row that another transaction has changed is checked again by an executor inside the statement's own. */
static MemoryContext
statement_around(MemoryContext memory)
{
    while (is_executor(memory) && is_executor(MemoryContextGetParent(memory)))
        memory = MemoryContextGetParent(memory);
    return memory;
}

/* NULL where there is no statement to remember anything for. */
static Site *
site_of(FunctionCallInfo fcinfo)
{
    FmgrInfo *function = fcinfo->flinfo;
    FuncExpr *call = (FuncExpr *) function->fn_expr;
    Site *site = function->fn_extra;

    /* PL/pgSQL keeps its simple expressions there for the whole transaction, and each run is another
     * statement. */
    if (call == NULL || !IsA(call, FuncExpr) || !ActiveSnapshotSet() ||
        MemoryContextGetParent(function->fn_mcxt) == TopTransactionContext)
        return NULL;
    if (site == NULL)
    {
        MemoryContext statement = statement_around(function->fn_mcxt);

        site = function->fn_extra = MemoryContextAllocZero(statement, sizeof *site);
        site->statement = statement;
        site->reads_column =
            reads_column(linitial(call->args), call) || reads_column(lsecond(call->args), call);
    }
    return site->reads_column ? NULL : site;
}

static bool
repeats(ClaimName claim, ClaimName won)
{
    return span_equal(claim.key, won.key) && span_equal(claim.item, won.item) &&
           (claim.digest.data == NULL || won.digest.data == NULL || span_equal(claim.digest, won.digest));
}

bool
claim_was_won(FunctionCallInfo fcinfo, ClaimName claim)
{
    const Site *site = dlist_is_empty(&wins) ? NULL : site_of(fcinfo);
    dlist_iter each;

    if (site == NULL)
        return false;
    dlist_foreach(each, &wins)
    {
        const Site *won = dlist_container(Site, node, each.cur);

        /* A cursor outlives the savepoint in which it won. */
        if (won->statement == site->statement && won->command == GetActiveSnapshot()->curcid &&
            repeats(claim, won->claim) && TransactionIdIsCurrentTransactionId(won->winner))
            return true;
    }
    return false;
}

static void
forget_win(void *site)
{
    dlist_delete(&((Site *) site)->node);
}

static void
keep(const Site *site, Span *kept, Span text)
{
    const char *old = kept->data;

    *kept =
        span_of(text.data ? memcpy(MemoryContextAlloc(site->statement, text.len), text.data, text.len) : NULL,
                text.len);
    if (old)
        pfree(unconstify(char *, old));
}

void
claim_remember_win(FunctionCallInfo fcinfo, ClaimName claim)
{
    Site *site = site_of(fcinfo);

    if (site == NULL)
        return;
    site->winner = InvalidTransactionId;
    keep(site, &site->claim.key, claim.key);
    keep(site, &site->claim.item, claim.item);
    keep(site, &site->claim.digest, claim.digest);
    if (site->on_end.func == NULL)
    {
        site->on_end = (MemoryContextCallback){forget_win, site};
        MemoryContextRegisterResetCallback(site->statement, &site->on_end);
        dlist_push_head(&wins, &site->node);
    }
    site->command = GetActiveSnapshot()->curcid;
    site->winner = GetCurrentTransactionId();
}
