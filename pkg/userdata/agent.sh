# An agent tells systemd that it is ready only once its Node is Ready and untainted, which a cloud controller or a CNI
# can hold up for any time. Its kubelet starts earlier, as soon as the servers have accepted the agent.
kubelet_runs() (
	export http_proxy='' no_proxy='*'
	limit=5
	systemctl is-active "$unit" | grep -q '^activating' && fetch http://127.0.0.1:10248/healthz "$state/kubelet-health" 2>/dev/null
)

joined() {
	running || kubelet_runs
}

install_agent() {
	# OpenRC does not wait for k3s, and the kubelet of a k3s that the image started proves nothing.
	if ! command -v systemctl >/dev/null || running || systemctl is-active "$unit" 2>/dev/null | grep -q '^activating'; then
		install_k3s
		return
	fi
	install_k3s env INSTALL_K3S_SKIP_START=true
	mkdir -p "$state"
	systemctl start --no-block "$unit" || fail start "$unit could not be started; see journalctl -u $unit"
	is_up=joined waited=0 steady=0
	# Most agents are ready within the 30 seconds, and so get the stricter check.
	until running || [ $steady -ge 30 ]; do
		find_process || [ "${pid:-0}" = 0 ] || { status=1 && return; }
		kubelet_runs && steady=$((steady + 1)) || steady=0
		[ $waited -lt "$limit" ] || [ $steady != 0 ] || fail install "$unit has not joined after $limit s; see journalctl -u $unit"
		sleep 1
		waited=$((waited + 1))
	done
}
