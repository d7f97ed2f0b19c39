
-- The files that manifests name. src/state/backup/file_list.h explains how the tables work together.

CREATE TABLE ckpt.file_list_data (
    files_key   text COLLATE "C" NOT NULL,
    list        bigint NOT NULL,
    released_at timestamptz, -- when its manifest was retired, or dropped with its key
    files       text[] NOT NULL,
    PRIMARY KEY (files_key, list)
);
CREATE INDEX file_list_data_released ON ckpt.file_list_data (files_key, released_at);
COMMENT ON TABLE ckpt.file_list_data IS 'private: the files of each manifest, until files_expire has dealt with them';

CREATE TABLE ckpt.file_use_data (
    files_key text COLLATE "C" NOT NULL,
    handle    text COLLATE "C" NOT NULL, -- the name; for one too long to index, a tab and its hash
    list      bigint NOT NULL,
    PRIMARY KEY (files_key, handle, list)
);
COMMENT ON TABLE ckpt.file_use_data IS 'private: the lists that name each file';

-- A row stays for good, because a cleaner that was held up may still delete the file.
CREATE TABLE ckpt.condemned_file_data (
    files_key    text COLLATE "C" NOT NULL,
    handle       text COLLATE "C" NOT NULL,
    is_forgotten boolean NOT NULL,
    long_name    text, -- where the handle is a hash
    PRIMARY KEY (files_key, handle)
);
CREATE INDEX condemned_file_data_listed ON ckpt.condemned_file_data (files_key, is_forgotten, handle);
COMMENT ON TABLE ckpt.condemned_file_data IS 'private: the files that may be deleted, whose names are never used again';

CREATE TABLE ckpt.file_sharer_data (
    key          text COLLATE "C" NOT NULL,
    files_handle text COLLATE "C" NOT NULL,
    PRIMARY KEY (key, files_handle)
);
CREATE INDEX file_sharer_data_files ON ckpt.file_sharer_data (files_handle, key);
COMMENT ON TABLE ckpt.file_sharer_data IS 'private: the keys that have used a files_key other than their own name';

CREATE FUNCTION ckpt.files_expire(files_key text, older_than interval DEFAULT '6 hours') RETURNS TABLE (file text)
    AS 'MODULE_PATHNAME', 'ckpt_files_expire' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION ckpt.files_expire(text, interval)
    IS 'admin: condemns the files that only retired manifests name, and returns all that are to be deleted after the commit';

CREATE FUNCTION ckpt.files_forget(files_key text, files text[]) RETURNS bigint
    AS 'MODULE_PATHNAME', 'ckpt_files_forget' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION ckpt.files_forget(text, text[]) IS 'admin: records that condemned files are deleted, and returns how many';
