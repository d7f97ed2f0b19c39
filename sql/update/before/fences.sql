
ALTER TABLE ckpt.grant_data ADD legacy_reach boolean NOT NULL DEFAULT true;
ALTER TABLE ckpt.key_data ADD held_since timestamptz;
ALTER TABLE ckpt.migration_data ADD pinned_role oid;

DROP PROCEDURE ckpt.source_reset(text, text);
