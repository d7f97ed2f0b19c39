/* Loading the library: its settings, its caches and its document tables. */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "codec/base64.h"
#include "gate/access.h"
#include "gate/event.h"
#include "gate/prefix_pause.h"
#include "gate/progress.h"
#include "gate/share.h"
#include "gate/subscriber.h"
#include "gate/unrun.h"
#include "kind/kinds.h"
#include "schema/pattern/pattern.h"
#include "state/cursor/commit.h"
#include "state/health.h"
#include "store/extension.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
    kinds_prepare();
    extension_init();
    tables_init();
    access_init();
    calls_init();
    shares_init();
    progress_init();
    prefix_pauses_init();
    subscriber_init();
    health_init();
    unrun_writes_init();

    DefineCustomIntVariable("ckpt.identity_version", "The only canonical_version that batches may have.",
                            "0 takes any.", &required_identity_version, 0, 0, PG_UINT16_MAX, PGC_USERSET, 0,
                            NULL, NULL, NULL);
    DefineCustomBoolVariable(
        "ckpt.notify", "Makes each write notify the channel \"ckpt\".",
        "NOTIFY serialises commits and rules out PREPARE TRANSACTION, and anyone can listen.", &notify_writes,
        false, PGC_SUSET, 0, NULL, NULL, NULL);
    DefineCustomStringVariable("ckpt.reason", "Why this connection does what it does.",
                               "It is stored with each row of the view ckpt.events.", &event_reason, "",
                               PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable("ckpt.use_avx2", "Decodes base64 with AVX2 where the processor has it.",
                             "The results are the same either way.", &base64_use_avx2, true, PGC_USERSET, 0,
                             NULL, NULL, NULL);
    DefineCustomBoolVariable("ckpt.use_pcre2_jit", "Compiles patterns to machine code where PCRE2 can.",
                             "The verdicts are the same either way.", &pattern_use_jit, true, PGC_USERSET, 0,
                             NULL, NULL, NULL);
    DefineCustomStringVariable("ckpt.library_version",
                               "The version of the library that this connection has loaded.", NULL,
                               &library_version, library_version, PGC_INTERNAL,
                               GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE, NULL, NULL, NULL);
    MarkGUCPrefixReserved("ckpt");
}
