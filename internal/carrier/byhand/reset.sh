root=${KTHREES_ROOT:-}

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

read_options() {
	data= this_host= retry=
	while [ $# -gt 0 ]; do
		case $1 in
		--data-dir=/*) data=${1#*=} ;;
		--this-host) this_host=1 ;;
		--retry) retry=1 ;;
		*) fail "Usage: sh $0 [--data-dir=/PATH] [--this-host] [--retry]
  --data-dir   k3s's data directory, if it is not found
  --this-host  go on although this host does not look like that of Machine $machine
  --retry      try again after a reset that has failed" ;;
		esac
		shift
	done
}

# These are in k3s's own order: the service's arguments, the config files, the service's environment.
configured_data_dirs() {
	cat "$root"/etc/systemd/system/k3s*.service "$root"/etc/init.d/k3s* | tr -d "\"'\\\\" | tr '\n\t=' '   ' | sed -n 's/.* --data-dir  *\([^ ]*\).*/\1/p'
	echo
	for file in "$root"/etc/rancher/k3s/config.yaml "$root"/etc/rancher/k3s/config.yaml.d/*.y*ml; do
		cat "$file" && echo
	done | tr -d "\"'\r" | sed -n 's/^data-dir: *\([^ ]*\).*/\1/p' | tail -n 1
	cat "$root"/etc/systemd/system/k3s*.service.env "$root"/etc/rancher/k3s/k3s*.env | tr -d "\"'" | sed -n 's/^\(export \)*K3S_DATA_DIR=//p'
}

find_data() {
	[ -n "$data" ] || data=$(configured_data_dirs 2>/dev/null | grep / | head -n 1)
	data=${data:-/var/lib/rancher/k3s}
	data=$root${data%/}
	[ -d "$data/server/db/etcd" ] ||
		fail "This host has no data of etcd in $data. Run this file on the host of Machine $machine, or name k3s's data directory with --data-dir=/PATH."
	program=$data$program_path
	# This file holds the number of the latest try, or "done". kthrees-node itself forgets old plans.
	tries=${program%/*}/by-hand-$plan_id
}

wrong_host() {
	fail "This does not look like the host of Machine $machine of cluster $cluster: $1. Nothing was changed.
A reset on another server makes a second cluster. If this is the right host, run this file again with --this-host."
}

# compare NAME WANTED FILE passes if either side is unknown.
compare() {
	found=$(cat "$root$3" 2>/dev/null | tr A-F a-f)
	[ -z "$2" ] || [ -z "$found" ] || [ "$found" = "$(printf %s "$2" | tr A-F a-f)" ] || wrong_host "its $1 is $found, not $2"
}

# No one of these is enough: sites reuse names, and the hosts of one image may share their IDs.
check_host() {
	member=$(cat "$data/server/db/etcd/name" 2>/dev/null)
	[ "${member%-*}" = "$node" ] || wrong_host "its etcd member is \"$member\", which is not that of Node $node"
	compare "machine ID" "$machine_id" /etc/machine-id
	compare "system UUID" "$system_uuid" /sys/class/dmi/id/product_uuid
}

is_program() {
	sum=$(sha256sum 2>/dev/null <"$1") && [ "${sum%% *}" = "$program_sha256" ]
}

install_program() {
	! is_program "$program" || return 0
	new=$program.$$
	mkdir -p "${program%/*}" || exit 1
	packed_program | base64 -d | gzip -d >"$new"
	if ! is_program "$new"; then
		rm -f "$new"
		fail "kthrees-node could not be unpacked. See whether $data has room, and copy this file again."
	fi
	if ! { chmod 700 "$new" && "$new" --version >/dev/null; }; then
		rm -f "$new"
		fail "The kthrees-node in this file does not run on this host ($(uname -m)). Write the file again with --architecture."
	fi
	sync "$new" && mv -f "$new" "$program" || exit 1
}

# ask runs kthrees-node, and sets state and message from its answer.
ask() {
	answer=$(printf '%s\n' "$plan" | sed "s/\"id\":\"$plan_id\"/\"id\":\"$id\"/" | "$program" "$@") ||
		fail "kthrees-node $1 has failed. Run this file again: it goes on where it was."
	state=$(printf '%s\n' "$answer" | sed -n 's/^{"state":"\([A-Za-z]*\)".*/\1/p')
	message=$(printf '%s\n' "$answer" | sed -nE 's/.*"message":"(([^"\\]|\\.)*)".*/\1/p' | sed 's/\\u003c/</g; s/\\u003e/>/g; s/\\u0026/\&/g; s/\\\(["\\]\)/\1/g')
}

# A plan runs once, so each further try is a plan with an ID of its own.
stage() {
	id=$plan_id${try:+try$try}
	ask stage
}

next_try() {
	try=$((${try:-1} + 1))
	echo "$try" >"$tries" || exit 1
}

reset_etcd() {
	stage
	case $retry$state in
	1Refused | 1Undone | 1Unhealthy) next_try && stage ;;
	esac
	case $state in
	Staged | Running) ask start "$id" 1 ;;
	esac
	[ "$state" != Running ] || echo "Resetting etcd for recovery $request. It goes on if this file is interrupted, and after a reboot."
	said=
	while [ "$state" = Running ]; do
		[ "$message" = "$said" ] || printf '  %s\n' "$message"
		said=$message
		ask status "$id" 1
	done
}

report() {
	again="When the cause is removed, run this file with --retry."
	case $state in
	Succeeded)
		echo done >"$tries"
		echo "Done. This server is etcd's only member, and k3s runs. The management cluster does the rest: see clusterctl k3s status $cluster."
		;;
	Refused) fail "The reset was refused, and nothing was changed: $message. $again" ;;
	Undone) fail "The reset has failed, and the server is as it was: $message. $again" ;;
	Unhealthy) fail "The reset has failed, and k3s is not healthy: $message. See k3s's log. $again" ;;
	Staged)
		next_try
		fail "The reset was called off before it began. Run this file again."
		;;
	*) fail "The reset has not begun: ${message:-$answer}. Run this file again." ;;
	esac
}

main() {
	PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
	umask 077
	read_options "$@"
	[ "$(id -u)" = 0 ] || fail "Run this file as root."
	find_data
	try=$(cat "$tries" 2>/dev/null)
	if [ "$try" = done ]; then
		echo "Done already. This file has reset etcd before, and does nothing more."
		return
	fi
	[ -n "$this_host" ] || check_host
	install_program
	reset_etcd
	report
}
