# A provider may run the commands twice, so lines that are there already are not added again.
step_append() {
	file=$root$2 lines=$(cat "$root$1") break='
'
	case "$break$(cat "$file" 2>/dev/null)$break" in
	*"$break$lines$break"*) return ;;
	esac
	[ -n "$lines" ] || return 0
	[ -z "$(tail -c 1 "$file" 2>/dev/null)" ] || lines=$break$lines
	mkdir -p "${file%/*}" && printf '%s\n' "$lines" >>"$file" || fail files "could not append to $2"
}

step_modules() {
	for module in $(cat "$root$1"); do
		said=$(modprobe "$module" 2>&1) || fail kernelModules "$said"
	done
}

step_sysctls() {
	said=$(sysctl -p "$root$1" 2>&1 >/dev/null) || fail sysctls "$said"
}

# Takes the drop-in, the interface or '', and each subnet or ''. DHCP may be late on an interface without the default route.
step_address() {
	file=$root$1 device=$2 addresses=
	shift 2
	for subnet; do
		for pause in 1 2 4 8 15 30 60 0; do
			found=$(ip -o addr show ${device:+dev "$device"} scope global ${subnet:+to "$subnet"} | grep -Ev 'tentative|deprecated|temporary' | sed -n 's|.* inet6* \([^/ ]*\).*|\1|p' | head -n 1)
			[ -z "$found" ] || break
			said="the host has no address${subnet:+ in $subnet}${device:+ on $device}"
			note nodeIPFrom retrying "$said"
			sleep $pause
		done
		[ -n "$found" ] || fail nodeIPFrom "$said"
		addresses=${addresses:+$addresses,}$found
	done
	mkdir -p "${file%/*}" && echo "node-ip: '$addresses'" >"$file"
}
