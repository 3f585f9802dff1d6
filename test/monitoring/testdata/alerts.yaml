# For `promtool test rules`. Cluster "ill" has most problems, "slow" the rest, and "well", a single server, has none. "updating" is away for an expected restart, and "offline" is only out of reach.
rule_files: [../../../config/monitoring/rules.yaml]
evaluation_interval: 1h
tests:
  - interval: 1h
    input_series:
      - {series: 'kthrees_control_plane_available{cluster_name="ill"}', values: 0+0x80}
      - {series: 'kthrees_control_plane_available{cluster_name="well"}', values: 1+0x80}
      - {series: 'kthrees_etcd_voters{cluster_name="ill"}', values: 3+0x80}
      - {series: 'kthrees_etcd_voters{cluster_name="well"}', values: 1+0x80}
      - {series: 'kthrees_etcd_quorum_margin{cluster_name="ill"}', values: 0+0x40 -1+0x39}
      - {series: 'kthrees_etcd_quorum_margin{cluster_name="well"}', values: 0+0x80}
      - {series: 'kthrees_rollout_start_timestamp_seconds{cluster_name="ill"}', values: 0+0x80}
      - {series: 'kthrees_rollout_start_timestamp_seconds{cluster_name="well"}', values: 0+3600x80}
      - {series: 'kthrees_snapshots_current{cluster_name="ill"}', values: 0+0x80}
      - {series: 'kthrees_snapshots_current{cluster_name="well"}', values: 1+0x80}
      - {series: 'kthrees_last_snapshot_timestamp_seconds{cluster_name="ill"}', values: 0+0x80}
      - {series: 'kthrees_last_snapshot_timestamp_seconds{cluster_name="well"}', values: 0+3600x80}
      - {series: 'kthrees_certificate_expiry_timestamp_seconds{cluster_name="ill"}', values: 86400+0x80}
      - {series: 'kthrees_certificate_expiry_timestamp_seconds{cluster_name="well"}', values: 31536000+0x80}
      - {series: 'kthrees_update_failed{cluster_name="ill"}', values: 1+0x80}
      - {series: 'kthrees_update_failed{cluster_name="well"}', values: 0+0x80}
      - {series: 'kthrees_server_restarting{cluster_name="ill"}', values: 0+0x80}
      - {series: 'kthrees_server_restarting{cluster_name="updating"}', values: 1+0x80}
      - {series: 'kthrees_control_plane_available{cluster_name="updating"}', values: 0+0x80}
      - {series: 'kthrees_etcd_voters{cluster_name="updating"}', values: 3+0x80}
      - {series: 'kthrees_etcd_quorum_margin{cluster_name="updating"}', values: 0+0x40 -1+0x39}
      - {series: 'kthrees_etcd_database_size_bytes{cluster_name="ill", machine="a"}', values: 810+0x80}
      - {series: 'kthrees_etcd_database_quota_bytes{cluster_name="ill", machine="a"}', values: 1000+0x80}
      - {series: 'kthrees_etcd_database_size_bytes{cluster_name="well", machine="a"}', values: 790+0x80}
      - {series: 'kthrees_etcd_database_quota_bytes{cluster_name="well", machine="a"}', values: 1000+0x80}
      - {series: 'kthrees_update_pending{cluster_name="ill"}', values: 1+0x80}
      - {series: 'kthrees_update_pending{cluster_name="slow"}', values: 1+0x80}
      - {series: 'kthrees_update_pending{cluster_name="well"}', values: 0+0x80}
      - {series: 'kthrees_update_pending{cluster_name="offline"}', values: 1+0x80}
      - {series: 'kthrees_operation_running{cluster_name="slow", kind="RotateCA"}', values: 1+0x80}
      - {series: 'kthrees_operation_running{cluster_name="offline", kind="RotateCA"}', values: 1+0x80}
      - {series: 'kthrees_operation_running{cluster_name="well", kind="RotateCA"}', values: 0+0x80}
      - {series: 'kthrees_operation_failed{cluster_name="ill", kind="RotateCA"}', values: 1+0x80}
      - {series: 'kthrees_operation_failed{cluster_name="well", kind="RotateCA"}', values: 0+0x80}
      - {series: 'kthrees_linked{cluster_name="ill"}', values: 0+0x80}
      - {series: 'kthrees_linked{cluster_name="well"}', values: 1+0x80}
      - {series: 'kthrees_linked{cluster_name="offline"}', values: 0+0x80}
      - {series: 'kthrees_control_plane_available{cluster_name="offline"}', values: 0+0x80}
      - {series: 'kthrees_site_offline_timestamp_seconds{cluster_name="offline"}', values: 1+0x80}
      - {series: 'kthrees_control_plane_paused{cluster_name="slow"}', values: 1+0x80}
      - {series: 'kthrees_control_plane_paused{cluster_name="well"}', values: 0+0x80}
    promql_expr_test:
      - expr: count by (alertname, cluster_name) (ALERTS{alertstate="firing"})
        eval_time: 10h
        exp_samples:
          - {labels: '{alertname="KThreesUpdateStuck", cluster_name="slow"}', value: 1}
          - {labels: '{alertname="KThreesOperationStuck", cluster_name="slow"}', value: 1}
          - {labels: '{alertname="KThreesOperationFailed", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesMachinesUnlinked", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesSiteOffline", cluster_name="offline"}', value: 1}
          - {labels: '{alertname="KThreesControlPlaneUnavailable", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesNoQuorumMargin", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesRolloutStuck", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesUpdateFailed", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesSnapshotsFailing", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesCertificateExpiring", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesEtcdNearQuota", cluster_name="ill"}', value: 1}
      - expr: count by (alertname, cluster_name) (ALERTS{alertstate="firing"})
        eval_time: 60h
        exp_samples:
          - {labels: '{alertname="KThreesUpdateStuck", cluster_name="slow"}', value: 1}
          - {labels: '{alertname="KThreesOperationStuck", cluster_name="slow"}', value: 1}
          - {labels: '{alertname="KThreesOperationFailed", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesMachinesUnlinked", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesSiteOffline", cluster_name="offline"}', value: 1}
          - {labels: '{alertname="KThreesPausedForLong", cluster_name="slow"}', value: 1}
          - {labels: '{alertname="KThreesControlPlaneUnavailable", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesQuorumLost", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesRolloutStuck", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesUpdateFailed", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesSnapshotsFailing", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesSnapshotOld", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesCertificateExpiring", cluster_name="ill"}', value: 1}
          - {labels: '{alertname="KThreesEtcdNearQuota", cluster_name="ill"}', value: 1}
