"""The rules that a run must reach, by call. A run that misses one has not tested it, and fails."""

FENCED = "KP001 voided lease, KP001 not the lease's token, KP001 below the fence"
STOPPED = "KP008 paused, KP008 dropped"
GUARDED = f"{FENCED}, {STOPPED}"
OPTIONALLY_GUARDED = f"{GUARDED}, KP001 no token"
ADMINISTERED = "22023 no such key, 22023 dropped"
RETIRING = (
    "nothing, retiring a stored one, retiring a verified one, retiring a failed one,"
    f" KP008 paused, {ADMINISTERED}"
)
BATCH_GATE = f"23514 invalid, KP005 identity version, KP006 no time left, {GUARDED}"
BAD_TOKEN = "22004 null token, 22023 bad token"
NO_WATERMARK = "KP005 other owner, KP005 other version, KP005 no watermark"

PROGRESS = """cursor_advance cursor_advance_batch watermark_advance batch_commit item_claim manifest_put
    bookmark_put bookmark_delete bookmark_compare_and_put cursor_rewind cursor_skip bookmark_rewind
    item_forget key_drop""".split()
# These can succeed, and yet make no progress.
NO_PROGRESS = """fence_check lease_acquire source_check status_report batch_commit item_claim manifest_put
    bookmark_put cursor_rewind chain_append cut_put""".split()

# batch_commit cannot meet the verdicts zero_token and fenced: a stored cursor's token is from 1 to the fence.
RULES = {
    "transaction": "COMMIT, ROLLBACK, COMMIT PREPARED, ROLLBACK PREPARED, RELEASE, ROLLBACK TO,"
    " COMMIT refused, COMMIT PREPARED refused",
    # Guarded tables, and a new source
    "commit": ", ".join(
        [f"by {call}" for call in PROGRESS] + [f"KP010 despite {call}" for call in NO_PROGRESS]
    )
    + ", by the fence, waived, no guard, KP010 no call, KP010 progress elsewhere, KP010 old cursor,"
    " KP010 old items, KP010 old bookmark, new source with a repaired cursor",
    "table_guard": "first, a further prefix, again, 22023 bad require",
    "table_unguard": "removed, none",
    "table_waive": "waived, no guard",
    "table_write": "insert, insert below, update, delete, truncate, no row",
    # Fences and leases
    "lease_acquire": "free, from an outside token, same holder, expired, forced, refused,"
    f" 54000 top of the range, KP006 no time left, {STOPPED}",
    "lease_renew": f"live, expired, paused, KP001 no such lease, {BAD_TOKEN}",
    "lease_release": f"released, paused, no such lease, {BAD_TOKEN}",
    "fence_check": f"outside token, live lease, lapsed lease, {GUARDED}, {BAD_TOKEN},"
    " KP001 a lease's token from elsewhere, KP008 paused prefix",
    "fence_reset": f"to a token, to none, as it was, 22023 a lease's token, {ADMINISTERED}",
    "leases_revoke": "revoked",
    # Cursors and batches
    "cursor_get": "cursor, none",
    "cursor_advance": "moved, KP002 elsewhere, KP002 skipped to there, KP003 retry, KP004 other digest,"
    f" 22023 batch key, 22023 not forwards, KP006 no time left, {GUARDED}",
    "cursor_rewind": "with a token, with a token while paused, voiding the token, with no token to void,"
    f" as it was, {ADMINISTERED}, 22023 forwards, 22023 not a recorded target, 22023 at items,"
    " 22023 at watermark,"
    f" 54000 top of the range, {FENCED}",
    "commit_outcome": "committed, aborted, skipped, absent, unknown, unknown after a skip,"
    " unknown after a drop, unknown after a rewind, unknown for good, 22023 checkpoint 0, KP006 no time left",
    "batch_check_cursor": "ok, cursor_absent, zero_token, fenced, token_mismatch, rolled_back,"
    " predecessor_mismatch, token_regressed, not_an_attempt, 23514 invalid",
    "batch_commit": "new, overlap, replay, KP002 cursor_absent, KP002 token_mismatch, KP002 rolled_back,"
    " KP002 predecessor_mismatch, KP002 token_regressed, KP002 not_an_attempt, KP002 pruned, KP002 overlap,"
    f" KP003 replay, KP004 aborted, KP004 other entries, KP005 other canonical_version, {BATCH_GATE}",
    "batch_abort": "absent, skipped, aborted, KP003 committed, KP003 unknown, KP004 other entries,"
    f" {BATCH_GATE}",
    # Positions
    "source_check": f"recorded, same, KP007 other source, 22023 bad id, {OPTIONALLY_GUARDED}",
    "cursor_advance_batch": "moved, empty, KP001 fenced, KP001 after another fault, KP008 paused,"
    " KP008 after a conflict, KP002 elsewhere, KP002 part is a retry, KP003 retry, KP006 no time left,"
    " 22023 key twice, 22023 other lengths, 22023 not forwards, 22023 batch key",
    "watermark_get": f"watermark, none, {NO_WATERMARK}",
    "watermark_advance": "first, number, string, timestamp, array, from another spelling, 22023 below,"
    " 22023 equal, 22023 not comparable, 22023 no watermark, 22023 expecting no watermark,"
    " 22004 null watermark, KP002 none stored, KP002 expecting none, KP002 retry, KP002 other shape,"
    f" KP002 elsewhere, KP006 no time left, {NO_WATERMARK}, {GUARDED}",
    "item_claim": "new creating the key, new sharing the key, new with a token, expired sharing the key,"
    " expired with a token, recorded sharing the key, recorded with a token, KP004 other digest,"
    f" KP006 no time left, 22023 bad id, 22023 bad ttl, 22023 empty digest, 54000 long id, 54000 long digest,"
    f" {OPTIONALLY_GUARDED}",
    "bookmark_put": "stored, KP005 other owner, KP002 other revision, KP008 paused",
    "bookmark_compare_and_put": "stored, another value",
    "bookmark_delete": "deleted, none, KP008 paused",
    "bookmark_rewind": "rewound, paused, 22023 no such revision",
    # Manifests and sets
    "manifest_put": "base, on a sound parent, on an unsound parent, replayed, respelled, KP004 other content,"
    " KP004 other kind, KP004 other parent, KP004 retired, KP004 pruned, 22023 unknown parent,"
    " adding files, KP004 other time, KP004 other files, KP004 other files_key, KP004 condemned,"
    " 22023 before its parent, 22023 in the future,"
    f" 22023 retired parent, 22023 unknown kind, 22023 bad id, 23514 invalid, {OPTIONALLY_GUARDED}",
    "manifest_report": "stored to verified, stored to failed, verified to verified, verified to failed,"
    " failed to verified, failed to failed, late, repeated, tie won, tie lost, paused, 22023 unknown,"
    " 22023 retired, 22023 in the future",
    "manifest_at": "none, exactly, the newest, an older one",
    "manifest_latest": "none, sound, verified, past a failure, past a failed ancestor",
    "manifest_lineage": "a base, two, deeper, 22023 unknown, 22023 retired",
    "manifest_tag": "first, merging, removing, 22023 no object, 22023 unknown, 22023 retired",
    "manifest_hold": "first, another, extended, not shortened, 22023 over already, 22023 retired",
    "manifest_release": f"the last, one of several, 22023 no such hold, {ADMINISTERED}",
    "manifest_plan": "last, within, hourly, daily, weekly, monthly, yearly, best, latest, held, needed,"
    " unreplaced, not kept, none, 22023 faulty policy",
    "manifest_retire": f"{RETIRING}, retired before, 22023 unknown, 22023 held, 22023 kept by the policy,"
    " 22023 the newest, 22023 needed, 22023 faulty policy",
    "manifest_expire": f"{RETIRING}, keeping last, keeping within, keeping held, keeping needed,"
    " keeping unreplaced, 22023 bad limit",
    "files_expire": "nothing, condemning, sparing a needed one, sparing a shared one, waiting, listing again,"
    " 22023 a manifest without files, 22023 unknown",
    "files_forget": "forgotten, again, nothing, 22023 not condemned, 22023 unknown",
    "set_register": "registered, replayed, KP004 other content, KP004 checkpoint in use, KP004 retired,"
    f" {GUARDED}",
    "set_latest_restorable": "restorable, none",
    "restore_record": "verified, verified again, late, before the failure, at the failure, 22023 unknown",
    "restore_fail": "of a restorable set, withdrawing, before the verification, unverified, as it was,"
    " 22023 unknown",
    "set_retire": f"restorable, not restorable, 22023 newest restorable, 22023 unknown, KP008 paused,"
    f" {ADMINISTERED}",
    # On call
    "key_pause": f"paused, again, KP006 no time left, {ADMINISTERED}",
    "key_resume": "resumed, anew, running, under a paused prefix, 22023 no such key",
    "prefix_pause": "paused, again, 22023 no key",
    "prefix_resume": "resumed, beside another prefix, beside a key's own pause, 22023 no such pause",
    "status_report": "an end, an error, nothing, paused, dropped, creating the key, 22023 bad end,"
    f" KP001 no token, {FENCED}",
    "cursor_skip": "skipped, from none, paused, KP002 elsewhere, 22023 batch key, 22023 not forwards,"
    f" 22023 at watermark, {ADMINISTERED}",
    "source_reset": "set, removed, keeping the position, only voiding, as it was,"
    f" 54000 top of the range, {ADMINISTERED}",
    "item_forget": f"forgotten, 22023 not recorded, 22023 expired, {ADMINISTERED}",
    "key_drop": "with leased, with source, with cursor, with commits, with aborts, with revisions,"
    " with items, with manifests, with sets, with retired_sets, with cuts, with chain_length,"
    f" 22023 held, 54000 top of the range, {ADMINISTERED}",
    "prune": "nothing, commits, revisions, cuts, events, items, documents",
    "chain_append": f"appended, {STOPPED}",
    "cut_put": "stored, paused, KP008 dropped",
    "grant_access": "granted, as it was",
    "revoke_access": "revoked, narrower ones, no such grant, 22023 a wider grant",
    "migration_register": "registered, as it was",
}
