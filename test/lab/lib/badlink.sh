# A slow and lossy link for one container. Not every kernel has netem, so its frames go through VDE's wirefilter.

need_wirefilter() {
	need vde_switch:vde-switch wirefilter:vde-wirefilter ip:iproute2
}

# bad_link CONTAINER MILLISECONDS PERCENT delays and drops frames in both directions, until its standard input ends.
bad_link() {
	local index port bridge sockets
	index=$(docker exec "$1" cat /sys/class/net/eth0/iflink)
	read -r port bridge < <(in_lab ip -json link | jq -r ".[] | select(.ifindex == $index) | .ifname + \" \" + .master")
	sockets=$(mktemp -d)
	# shellcheck disable=SC2016
	in_lab bash -euc "$(declare -f as_root)"'; as_root bash -euc "$@"' _ '
		port=$1 bridge=$2 sockets=$3
		mend() {
			kill $(jobs -p) || true
			ip link set "$port" master "$bridge"
			for name in kthrees-near kthrees-far kthrees-bad; do ip link delete $name; done
			iptables -D FORWARD -i kthrees-bad -j ACCEPT
			rm -rf "$sockets"
		}
		trap mend EXIT
		ip link add kthrees-bad up type bridge
		# Docker has the firewall drop what other bridges forward.
		iptables -I FORWARD -i kthrees-bad -j ACCEPT
		for name in kthrees-near kthrees-far; do ip tuntap add $name mode tap && ip link set $name up; done
		ip link set kthrees-near master kthrees-bad
		ip link set kthrees-far master "$bridge"
		mkfifo "$sockets/silence"
		vde_switch --hub --tap kthrees-near --sock "$sockets/hub" <>"$sockets/silence" >/dev/null &
		until [[ -S $sockets/hub/ctl ]]; do kill -0 $! && sleep 0.1; done
		wirefilter -v "$sockets/hub:tap://kthrees-far" -d "$4" -l "$5" <>"$sockets/silence" >/dev/null &
		ip link set "$port" master kthrees-bad
		echo bad
		cat >/dev/null' _ "$port" "$bridge" "$sockets" "$2" "$3"
}
