-- What prune and key_drop have removed, by PostgreSQL's own count of the rows that a transaction has deleted.

CREATE TABLE removals (
    pruned    bigint, -- what prune returned, or NULL for a drop
    commits   bigint NOT NULL,
    revisions bigint NOT NULL,
    events    bigint NOT NULL,
    items     bigint NOT NULL,
    documents bigint NOT NULL
);

CREATE FUNCTION deleted_so_far() RETURNS removals LANGUAGE plpgsql AS $$
BEGIN
    RETURN (NULL::bigint,
            pg_stat_get_xact_tuples_deleted('ckpt.commit_data'::regclass),
            pg_stat_get_xact_tuples_deleted('ckpt.bookmark_data'::regclass),
            pg_stat_get_xact_tuples_deleted('ckpt.event_data'::regclass),
            pg_stat_get_xact_tuples_deleted('ckpt.item_data'::regclass),
            pg_stat_get_xact_tuples_deleted('ckpt.manifest_doc_data'::regclass));
END $$;

CREATE PROCEDURE count_removals(before removals, pruned bigint) LANGUAGE sql AS $$
    INSERT INTO removals
    SELECT count_removals.pruned, commits - before.commits, revisions - before.revisions, events - before.events,
           items - before.items, documents - before.documents
    FROM deleted_so_far();
$$;

CREATE FUNCTION counted_prune(max_rows bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before removals := deleted_so_far();
    pruned bigint := ckpt.prune(interval '0', keep_last => 3, max_rows => max_rows);
BEGIN
    CALL count_removals(before, pruned);
    RETURN pruned;
END $$;
