/* The list of the private tables. */
#include "postgres.h"

#include "admin/tables.h"
#include "gate/access.h"
#include "gate/event.h"
#include "gate/item_table.h"
#include "gate/lease.h"
#include "gate/prefix_pause.h"
#include "state/backup/file_list.h"
#include "state/backup/hold.h"
#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
#include "state/backup/set.h"
#include "state/bookmark/bookmark.h"
#include "state/bookmark/step.h"
#include "state/chain/chain.h"
#include "state/cursor/entries.h"
#include "state/cursor/ledger.h"
#include "state/cursor/source.h"
#include "state/cut.h"
#include "state/health.h"
#include "state/ingest/reject.h"

Table *const private_tables[] = {
    &grant_table,          &key_table,          &lease_table,      &commit_table,      &entry_table,
    &abort_table,          &bookmark_table,     &migration_table,  &chain_table,       &set_table,
    &member_table,         &cut_table,          &source_table,     &item_table,        &event_table,
    &manifest_table,       &manifest_doc_table, &withdrawal_table, &retired_set_table, &forgotten_table,
    &pause_table,          &health_table,       &hold_table,       &file_list_table,   &file_use_table,
    &condemned_file_table, &file_sharer_table,  &reject_table,
};

const int private_table_count = lengthof(private_tables);
