# Prometheus alerting rules. `clusterctl k3s status CLUSTER` gives the cause of each alert.
groups:
  - name: kthrees
    rules:
      - alert: KThreesControlPlaneUnavailable
        expr: kthrees_control_plane_available == 0 unless kthrees_server_restarting == 1 unless kthrees_site_offline_timestamp_seconds
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The API server of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} does not answer."
      - alert: KThreesQuorumLost
        expr: kthrees_etcd_quorum_margin < 0 unless kthrees_server_restarting == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "etcd of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has lost its quorum."
      - alert: KThreesNoQuorumMargin
        expr: kthrees_etcd_quorum_margin == 0 and kthrees_etcd_voters > 1 unless kthrees_server_restarting == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One more failure would cost {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} its quorum."
      - alert: KThreesRolloutStuck
        expr: time() - kthrees_rollout_start_timestamp_seconds > 2 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The rollout of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has run for over two hours."
      - alert: KThreesUpdateFailed
        expr: kthrees_update_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An update in place of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has not succeeded, and its rollout has stopped."
      - alert: KThreesUpdateStuck
        expr: kthrees_update_pending == 1 unless kthrees_update_failed == 1 unless kthrees_site_offline_timestamp_seconds
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Nodes of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} have waited for an update in place for over two hours."
      - alert: KThreesOperationStuck
        expr: kthrees_operation_running == 1 unless on (cluster_namespace, cluster_name) kthrees_site_offline_timestamp_seconds
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "The operation {{ $labels.kind }} of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has run for over two hours."
      - alert: KThreesOperationFailed
        expr: kthrees_operation_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The operation {{ $labels.kind }} of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has failed or was refused."
      - alert: KThreesSiteOffline
        expr: kthrees_site_offline_timestamp_seconds
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The link of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} is down. The site itself may well be running."
      - alert: KThreesMachinesUnlinked
        expr: kthrees_linked == 0 unless kthrees_site_offline_timestamp_seconds
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Some Machines of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} have no link."
      - alert: KThreesPausedForLong
        expr: kthrees_control_plane_paused == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has been paused for a day, and nothing watches it meanwhile."
      - alert: KThreesSnapshotsFailing
        expr: kthrees_snapshots_current == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Snapshots of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} fail or are overdue."
      - alert: KThreesSnapshotOld
        expr: time() - kthrees_last_snapshot_timestamp_seconds > 2 * 86400
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The last good snapshot of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} is over two days old."
      - alert: KThreesCertificateExpiring
        expr: kthrees_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificates of {{ $labels.kind }} {{ $labels.name }} in {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} expire within 30 days."
      - alert: KThreesEtcdNearQuota
        # In some egress modes each probe reaches another member, so no member's own series lasts.
        expr: max by (cluster_namespace, cluster_name) (kthrees_etcd_database_size_bytes / kthrees_etcd_database_quota_bytes) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "etcd of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has used over 80% of its quota, at which it refuses writes."
