# For prometheus-sql-exporter; docs/operating/monitoring.md has the set-up. Each metric gets the prefix sql_, and each
# of its values the label col.
#
# The exporter serves a query's last results for as long as the query fails or hangs. So the alerts watch its own
# metric for failures, and each job reports when it last ran. Two rules hold for a query with a row per key:
# - It needs allow_zero_rows. Without that, the series of the last key to be paused or dropped would stay for good.
# - It sorts by a value, so that an error comes before its first row. The exporter takes a later one for the end.
jobs:
  - name: ckpt
    interval: 30s
    # Name your database here. The host and password come from PGHOST and PGPASSWORD.
    connections: &connections
      - postgres://ckpt_monitor@/postgres?sslmode=disable
    queries:
      - name: ckpt_catalog
        help: The number of keys, and when they were read
        values: [keys, read_at_seconds]
        query: |
          SELECT count(*)::float8 AS keys, extract(epoch FROM now())::float8 AS read_at_seconds FROM ckpt.status

      # A key that is behind and has never moved counts from 1970. One that only keeps backups has alerts of its own.
      # MATERIALIZED hides the LIMIT from the planner, which would otherwise search all items for a first match.
      - name: ckpt_idle_seconds
        help: Time since a key that is not paused last wrote (write), and since it last moved (move)
        labels: [key]
        values: [write, move]
        allow_zero_rows: true
        query: |
          SELECT key, extract(epoch FROM now() - last_write_at)::float8 AS write,
                 extract(epoch FROM now() - coalesce(last_moved_at, 'epoch'))::float8 AS move
          FROM ckpt.status
          WHERE (last_moved_at IS NOT NULL OR lag > 0) AND NOT paused
            AND (key NOT IN (SELECT key FROM ckpt.backup_status) OR num_nonnulls(checkpoint_id, bookmark_revision, lag) > 0
                 OR (WITH claimed AS MATERIALIZED (SELECT FROM ckpt.items WHERE key = status.key)
                     SELECT true FROM claimed LIMIT 1))
          ORDER BY move

      - name: ckpt_lag
        help: How far a key that is not paused is behind the end of its source, as its worker last reported that
        labels: [key]
        values: [lag]
        allow_zero_rows: true
        query: SELECT key, lag::float8 FROM ckpt.status WHERE lag IS NOT NULL AND NOT paused ORDER BY 2

      - name: ckpt_failing
        help: For a key that has not moved since its worker's last error, the time since that error
        labels: [key]
        values: [seconds]
        allow_zero_rows: true
        query: |
          SELECT key, extract(epoch FROM now() - last_error_at)::float8 AS seconds
          FROM ckpt.status WHERE state = 'failing' ORDER BY 2

      - name: ckpt_lease_remaining_seconds
        help: Time until the unreleased lease of a key that is not paused expires; below 0 once it has lapsed
        labels: [key, holder]
        values: [remaining]
        allow_zero_rows: true
        query: |
          SELECT key, holder, (extract(epoch FROM lease_expires_at) - extract(epoch FROM now()))::float8 AS remaining
          FROM ckpt.status WHERE holder IS NOT NULL AND NOT paused ORDER BY remaining

      # If prune has removed the event of the pause, the pause is at least as old as the oldest event that is left.
      - name: ckpt_paused_seconds
        help: Time since a key was paused, by itself or with a prefix
        labels: [key]
        values: [paused]
        allow_zero_rows: true
        query: |
          SELECT key, extract(epoch FROM now() - coalesce(
                   least((SELECT CASE event WHEN 'key_pause' THEN occurred_at END FROM ckpt.events
                          WHERE key = status.key AND event IN ('key_pause', 'key_resume') ORDER BY occurred_at DESC LIMIT 1),
                         (SELECT min(paused_at) FROM ckpt.pauses
                          WHERE key = prefix OR starts_with(key, regexp_replace(prefix, '(?<=[A-Za-z0-9])$', '/')))),
                   (SELECT min(occurred_at) FROM ckpt.events WHERE key = status.key), last_write_at))::float8 AS paused
          FROM ckpt.status WHERE paused ORDER BY 2

      - name: ckpt_rejects
        help: How many rejects a key has, and the time since the newest was set aside
        labels: [key]
        values: [kept, newest_age_seconds]
        allow_zero_rows: true
        query: |
          SELECT key, count(*)::float8 AS kept, extract(epoch FROM now() - max(rejected_at))::float8 AS newest_age_seconds
          FROM ckpt.rejects GROUP BY key ORDER BY 2

      - name: ckpt_sets
        help: The checkpoint sets of a key that has or had any, and how many of them are proven restorable
        labels: [key]
        values: [registered, restorable]
        allow_zero_rows: true
        query: |
          SELECT key, count(restorable)::float8 AS registered, (count(*) FILTER (WHERE restorable))::float8 AS restorable
          FROM ckpt.backup_status LEFT JOIN ckpt.checkpoint_sets USING (key)
          WHERE catalog = 'sets' GROUP BY key ORDER BY 2

      - name: ckpt_manifests
        help: For a key that has or had manifests, 1 if one of them is sound and verified, else 0
        labels: [key]
        values: [verified]
        allow_zero_rows: true
        query: |
          SELECT key, (latest_restorable IS NOT NULL)::integer::float8 AS verified
          FROM ckpt.backup_status WHERE catalog = 'manifests' ORDER BY 2

      - name: ckpt_backup_age_seconds
        help: Time since the newest proven manifest or restorable set of a key was taken
        labels: [key, catalog]
        values: [age]
        allow_zero_rows: true
        query: |
          SELECT key, catalog, (extract(epoch FROM now()) - extract(epoch FROM latest_taken_at))::float8 AS age
          FROM ckpt.backup_status WHERE latest_taken_at IS NOT NULL ORDER BY age

  # doctor() reads most of the catalog, so it runs less often.
  - name: ckpt_doctor
    interval: 5m
    connections: *connections
    queries:
      - name: ckpt_check
        help: 1 where a check of doctor() passes, else 0. A standby leaves out those that it cannot judge
        labels: [check_name]
        values: [ok]
        query: SELECT check_name, ok::integer::float8 AS ok FROM public.ckpt_health() WHERE ok IS NOT NULL

      - name: ckpt_doctor
        help: When this job last ran
        values: [read_at_seconds]
        query: SELECT extract(epoch FROM now())::float8 AS read_at_seconds
