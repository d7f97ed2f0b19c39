# Alert rules for the metrics of sql_exporter.yml. Fit the times to your slowest pipeline, and leave out keys that
# are meant to rest with a matcher such as key!~"archive/.*".
groups:
  - name: ckpt
    rules:
      # A pipeline that has caught up has no next move to clear its error, so there the errors must keep coming.
      - alert: CkptPipelineFailing
        expr: (sql_ckpt_failing unless ignoring (col) sql_ckpt_lag == 0) or sql_ckpt_failing < 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} has reported an error, and has not moved since"
          action: last_error in ckpt.status has the error.

      - alert: CkptPipelineStuck
        expr: sql_ckpt_idle_seconds{col="move"} > 3600 unless ignoring (col) sql_ckpt_lag == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} has not moved for over an hour, and is not known to have caught up"
          action: If its state in ckpt.status is running, the worker is alive but gets nowhere. Else start it.

      # A lag is only as fresh as the worker's last report.
      - alert: CkptPipelineStopped
        expr: |
          sql_ckpt_idle_seconds{col="write"} > 25 * 3600 and ignoring (col) sql_ckpt_lag == 0
          unless ignoring (col, holder) sql_ckpt_lease_remaining_seconds
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} had caught up, but no worker has come for over a day"
          action: Start a worker, or call key_drop if the pipeline is retired.

      # By the troughs, since a healthy lag rises between batches too.
      - alert: CkptLagGrowing
        expr: min_over_time(sql_ckpt_lag[30m]) > min_over_time(sql_ckpt_lag[30m] offset 30m)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} has been falling behind its source for over an hour"
          action: Use larger batches, or more partitions. See that the source keeps its unread records.

      - alert: CkptLeaseLapsed
        expr: sql_ckpt_lease_remaining_seconds < 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The lease of {{ $labels.holder }} on {{ $labels.key }} has lapsed, and nobody has taken over"
          action: Start a worker. If its lease_acquire waits, ckpt.doctor() names the transaction in its way.

      - alert: CkptPausedLong
        expr: sql_ckpt_paused_seconds > 4 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} has been paused for over four hours"
          action: ckpt.events says who paused it and why. Call key_resume or prefix_resume, or key_drop if the pipeline is retired.

      - alert: CkptNewRejects
        expr: sql_ckpt_rejects{col="newest_age_seconds"} < 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} has set records aside in the last hour"
          action: ckpt.rejects says why. Mend the table or the producer, and then load them again or discard them.

      - alert: CkptNoVerifiedManifest
        expr: sql_ckpt_manifests{col="verified"} == 0
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.key }} has no sound, verified manifest"
          action: Restore the newest sound one in a test, or take a new full backup and test that. Then call manifest_report.

      # For a daily backup, with half a day to take and test the next.
      - alert: CkptBackupTooOld
        expr: sql_ckpt_backup_age_seconds > 36 * 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The newest proven backup of {{ $labels.key }} was taken over 36 hours ago"
          action: See in ckpt.manifests or ckpt.checkpoint_sets whether the backups have stopped, or their tests have stopped or fail.

      - alert: CkptNoRestorableSet
        expr: sql_ckpt_sets{col="restorable"} == 0
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.key }} has no checkpoint set that is proven restorable"
          action: Restore each member that has no verified_at in ckpt.checkpoint_members, and call restore_record. If no set is left, register one.

      - alert: CkptCheckFailing
        expr: sql_ckpt_check == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The check {{ $labels.check_name }} fails"
          action: Its detail in ckpt.doctor() says what to do.

      - alert: CkptMetricsStale
        expr: time() - sql_ckpt_catalog{col="read_at_seconds"} > 300 or absent(sql_ckpt_catalog)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The catalog is not being read, so the other alerts are blind
          action: See whether the exporter runs, and what its log says.

      - alert: CkptQueryFailing
        expr: sql_exporter_last_scrape_failed{sql_job=~"ckpt.*"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The exporter's query {{ $labels.query }} fails, so the alerts on it see old values"
          action: The exporter's log has the error.

      # CkptMetricsStale does the same for the other job.
      - alert: CkptJobStalled
        expr: |
          time() - sql_ckpt_doctor{col="read_at_seconds"} > 900
          or (sql_ckpt_catalog{col="read_at_seconds"} unless ignoring (sql_job) sql_ckpt_doctor)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The exporter's job ckpt_doctor does not finish, so CkptCheckFailing is blind
          action: See in pg_stat_activity what the exporter's role is waiting for.
