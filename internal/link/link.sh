# Usage: boot | start | stop | run
root=${KTHREES_ROOT:-}
self=/etc/rancher/kthrees/link.sh
program=$root/opt/kthrees/kthrees-node
tried=$root/run/kthrees-link.tried
log=$root/var/log/kthrees-boot.log
unit=$root/etc/systemd/system/kthrees-link.service
service=$root/etc/init.d/kthrees-link

# TLS is not what vouches for a download: the tag is, which only the manager can make. So any certificate will do.
get() {
	if command -v curl >/dev/null; then
		curl -fsSk --connect-timeout 10 --speed-time 60 -C - -o "$2" "$1"
	else
		wget -q -T 20 --no-check-certificate -c -O "$2" "$1"
	fi
}

# A download that has broken off is resumed, unless the gateway has gone on to another release.
fetch() (
	umask 77
	ulimit -f 400000
	case $(uname -m) in
	aarch64 | arm64) arch=arm64 ;;
	arm*) arch=arm ;;
	*) arch=amd64 ;;
	esac
	mkdir -p "${program%/*}" && cd "${program%/*}" && rm -f tags.new && get "$1/tags" tags.new || exit
	[ "$(cat tags.new)" = "$(cat tags 2>/dev/null)" ] || rm -f new.gz
	mv -f tags.new tags
	had=$(cat new.gz 2>/dev/null | wc -c)
	if ! get "$1/$arch" new.gz && ! gzip -t new.gz 2>/dev/null; then
		# One that is damaged, and as long as the whole, would never grow.
		[ ! -f new.gz ] || [ "$(wc -c <new.gz)" -gt "$had" ] || rm -f new.gz
		exit 1
	fi
	gzip -df new.gz || { rm -f new new.gz && exit 1; }
	sum=$(sha256sum <new)
	tag=$(printf %s "$key${sum%% *}$arch" | sha256sum | cut -c -32)
	[ -n "$tag" ] && grep -q "$tag" tags || { rm -f new && echo "KThrees: the manager does not vouch for the program at ${1%%/v1/*}" >&2 && exit 1; }
	chmod 700 new && sync && mv -f new "$program"
)

step_run() {
	[ ! -f "$root/etc/kthrees/install.env" ] || . "$root/etc/kthrees/install.env"
	. "$root/etc/rancher/kthrees/link.env"
	for url in $urls; do
		[ -x "$program" ] || fetch "$url/v1/files/$machine"
	done
	: >"$tried"
	[ ! -x "$program" ] || exec "$program" link
	sleep 10
	exit 1
}

step_start() {
	if [ -x "$root/sbin/openrc-run" ]; then
		printf '%s\n' '#!/sbin/openrc-run' supervisor=supervise-daemon command=/bin/sh "command_args='$self run'" respawn_delay=2 respawn_max=0 \
			output_log=/var/log/kthrees-link.log error_log=/var/log/kthrees-link.log 'depend() { need localmount; }' >"$service"
		chmod 755 "$service" && rc-update add kthrees-link default && sync && rc-service kthrees-link restart
	else
		printf '%s\n' '[Unit]' 'Description=KThrees link to the management cluster' StartLimitIntervalSec=0 '[Service]' "ExecStart=/bin/sh $self run" \
			SyslogIdentifier=kthrees-link Restart=always RestartSec=2 '[Install]' WantedBy=multi-user.target >"$unit"
		systemctl enable --quiet kthrees-link && sync && systemctl restart --no-block kthrees-link
	fi
}

step_stop() {
	[ ! -f "$service" ] || { rc-service kthrees-link stop; rc-update del kthrees-link default; }
	[ ! -f "$unit" ] || systemctl disable --quiet --now kthrees-link
	rm -f "$service" "$unit" "${program%/*}/route.json" "${program%/*}/tags" "${program%/*}/new.gz"
}

# The boot waits for one attempt, and never fails for it. The service goes on trying.
step_boot() {
	[ -f "$log" ] || (umask 77 && echo preK3sCommands running >"$log")
	step_start || return 0
	waited=0
	until [ -f "$tried" ] || [ $waited -ge 30 ]; do
		sleep 1
		waited=$((waited + 1))
	done
}

"step_$1"
