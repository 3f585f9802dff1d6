	timeout "$limit" "$(find_binary)" $INSTALL_K3S_EXEC --cluster-reset --cluster-reset-restore-path="$snapshot" --etcd-s3=false </dev/null ||
		fail restore "k3s could not restore the snapshot; see its output above this line in the boot's log"
