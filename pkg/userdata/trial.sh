# The trial runs k3s's real service, so that its environment and drop-ins count.
# Copies are mounted over the directories that k3s writes. Every path in the configuration
# then keeps its meaning, and a reboot leaves nothing of the trial in force.

control() {
	if command -v systemctl >/dev/null; then
		systemctl $2 "$1" "$unit"
	else
		rc-service "$unit" "$1"
	fi
}

service_definition() {
	systemctl cat "$unit"
	cat "$root/etc/init.d/$unit" "$root/etc/default/$unit" "$root/etc/sysconfig/$unit"
	env | grep ^K3S_CONFIG_FILE
} 2>/dev/null

settings() {
	{ cat "$config" "$config".d/*.y*ml 2>/dev/null; service_definition; } | grep -v '^ *#'
}

# Calls a function for each directory that is masked.
each_mask() {
	for dir in "$config.d" "$root/etc/rancher/node" "$data/server" "$data/agent" "$root/var/lib/kubelet" "$root/run/k3s" "$root/run/flannel"; do
		$1 || fail trial "could not $1 $dir"
	done
}

# The copy has no data, images, static Pods or add-ons. It keeps the manifests that give k3s itself its rights.
mask() {
	copy=$scratch/${dir##*/}
	mkdir -p "$dir" "$copy" && : >"$copy/.trial" || return
	for file in "$dir"/*; do
		case ${file##*/} in
		\* | db | containerd | images | pod-manifests) ;;
		manifests) mkdir "$copy/manifests" && cp "$file/rolebindings.yaml" "$file/ccm.yaml" "$copy/manifests" 2>/dev/null ;;
		*) cp -a "$file" "$copy" || return ;;
		esac
	done
	mount --bind "$copy" "$dir"
}

# The kubelet may have mounted its directory once more.
unmask() {
	while [ -f "$dir/.trial" ]; do umount -l "$dir" || return; done
}

# Killing is faster than an orderly stop, and containerd dies with k3s.
# k3s's installer removes the iptables rules before the real start.
end_trial() {
	if [ -f "$data/server/.trial" ]; then
		! find_process || kill -9 "$pid"
		control stop
		for link in .1 -v6.1 -wg -wg-v6; do ip link del "flannel$link" 2>/dev/null; done
		rm -f "${config%/*}/k3s.yaml"
	fi
	each_mask unmask
	rm -rf "$scratch"
}

# The drop-in's name sorts last. It takes away the cluster's address, tokens and bucket,
# and moves the API to where no load balancer or local health check looks.
isolate() {
	cat <<-END
		server: ""
		token: ""
		token-file: ""
		agent-token: ""
		datastore-endpoint: ""
		cluster-init: true
		data-dir: $data
		etcd-arg+: [data-dir=$data/server/db/etcd, wal-dir=$data/server/db/etcd/member/wal]
		etcd-s3: false
		etcd-disable-snapshots: true
		bind-address: 127.0.0.1
		https-listen-port: 16557
		supervisor-port: 0
		apiserver-port: 0
		write-kubeconfig: $scratch/kubeconfig
		log: ""
		disable+: [coredns, traefik, local-storage, metrics-server]
		disable-helm-controller: true
		disable-network-policy: true
	END
	# Flannel would advertise the first server's Pod range on the VPN.
	! settings | grep -q vpn-auth || echo flannel-backend: none
	# These flags are deprecated, so they are passed only to a kubelet that is given them anyway.
	echo "kubelet-arg+: [$(settings | grep -Eo '(pod-manifest-path|manifest-url)=' | tr '\n' ,)]"
	mkdir -p "$data/agent/etc/kubelet.conf.d" && cat >"$data/agent/etc/kubelet.conf.d/~trial.conf" <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		staticPodPath: ""
		staticPodURL: ""
	END
} >"$config.d/~trial.yaml"

# All components share one process and its metrics, so these show which of them run,
# whatever their ports and leader election. The kubelet's appear once its main loop runs.
components_up() {
	missing=kube-apiserver
	"$scratch/kubectl" --kubeconfig "$scratch/kubeconfig" --request-timeout 20s get --raw /metrics >"$scratch/metrics" 2>/dev/null || return
	for pair in 'kubelet:kubelet_(desired|active|working)_pods' kube-proxy:kubeproxy_ scheduler:scheduler_ \
		'controller-manager:workqueue_.*name="(deployment|namespace)"'; do
		missing=${pair%:*}
		grep -Eq "^${pair#*:}" "$scratch/metrics" || settings | grep "disable-$missing" | grep -qv false || return
	done
}

# A value may be a credential, so what is quoted or follows = is left out.
fatal_line() {
	{ journalctl -b -u "$unit" -o cat || cat "$root/var/log/$unit.log"; } 2>/dev/null |
		grep -E 'level=fatal|Shutdown request received: |^Error: |^panic: |^F[0-9]{4} |"(command failed|Failed to start [A-Za-z]*)" err=' | tail -n 1 |
		sed -E 's/.*(msg|err)="(.*)"$/\2/; s/\\+"/"/g; s/^Shutdown request received: "(.*)"$/\1/; s/"(--[a-z0-9-]*)"/\1/g; s/".*"/.../; s/(=|:\/\/)[^ ]*/\1.../g' | cut -c -300
}

# k3s's exit status says nothing, since it is 0 when a component fails.
# A sound k3s can lose a race at its start, so only the third exit counts.
watch_trial() {
	exits=0 waited=0 steady=0 last=
	while [ $steady -lt 4 ]; do
		sleep 1
		waited=$((waited + 1))
		if find_process && [ "$pid" = "${last:=$pid}" ]; then
			components_up && steady=$((steady + 1)) || steady=0
		elif [ "${pid:-0}" != 0 ] && [ "$pid" != "$ended" ]; then
			exits=$((exits + 1)) steady=0 ended=${last:-$pid} last=
			[ $exits -lt 3 ] || fail trial "k3s keeps exiting with this configuration: $(fatal_line); see journalctl -u $unit"
		fi
		[ $waited -lt "$limit" ] || fail trial "${missing:-k3s} was not up after $limit s; see journalctl -u $unit"
	done
}

# k3s is not enabled before this has succeeded, or a reboot would make it join.
# The lock is for a provider that runs the commands again before they have ended.
trial() (
	flock 9
	[ ! -f "$own/trial-passed" ] || exit 0
	data=$(settings | sed -n "s/^data-dir: *[\"']*\([^ \"']*\).*/\1/p" | tail -n 1)
	data=$root${data:-${K3S_DATA_DIR:-/var/lib/rancher/k3s}}
	scratch=$data/kthrees-trial
	note trial running
	end_trial
	install_k3s env INSTALL_K3S_SKIP_ENABLE=true INSTALL_K3S_SKIP_START=true
	systemctl daemon-reload 2>/dev/null
	# In these cases the throwaway could be a member of the real cluster, and ending it would cost the quorum.
	if running || systemctl is-active "$unit" 2>/dev/null | grep -q activating ||
		service_definition | grep -Ev '^ *(#|ExecSt(artP|op))' | grep -Eq "K3S_CONFIG_FILE|[[:space:]'\"]--?([scd]|server|config|data-dir)[ '=]"; then
		echo "KThrees: no trial run, since $unit runs already or its service sets the server, config or data-dir" >&2
		exit 0
	fi
	trap end_trial EXIT
	mkdir -p "$scratch" && chmod 700 "$scratch"
	binary=$(find_binary || service_definition | grep -Eo '/[^ ="]*bin/k3s' | tail -n 1)
	ln -s "$binary" "$scratch/kubectl" || fail trial "found no k3s binary"
	each_mask mask
	isolate || fail trial "could not write to $scratch"
	find_process
	ended=$pid
	control start --no-block 9>&-
	watch_trial
	end_trial
	: >"$own/trial-passed"
	echo "KThrees: the trial run passed"
) 9>>"$own/bootstrap.sh"
