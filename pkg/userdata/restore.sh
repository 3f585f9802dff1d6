
# The URL is a credential, so it goes through standard input.
fetch_snapshot() (
	ca=$root/etc/kthrees/restore-ca.crt
	[ -f "$ca" ] || ca=
	[ -z "$snapshot_proxy" ] || export http_proxy="${snapshot_proxy#none}" https_proxy="${snapshot_proxy#none}" HTTPS_PROXY=
	if command -v curl >/dev/null; then
		echo "url = \"$snapshot_url\"" |
			curl -fsS --connect-timeout 20 --speed-time 60 ${ca:+--cacert "$ca"} ${snapshot_insecure:+-k} -K - -o "$1"
	elif command -v python3 >/dev/null; then
		# BusyBox's wget takes a URL only as an argument, and a host with cloud-init has Python.
		echo "$snapshot_url" | python3 -c '
import shutil, ssl, sys, urllib.request
path, ca, insecure = sys.argv[1:]
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
tls.load_verify_locations(ca) if ca else tls.load_default_certs()
if insecure:
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
with urllib.request.urlopen(input(), timeout=60, context=tls) as answer, open(path, "wb") as file:
    shutil.copyfileobj(answer, file)
    sys.exit("the download was cut short" if answer.length else 0)
' "$1" "$ca" "$snapshot_insecure"
	else
		echo "$snapshot_url" | wget -q -T 60 ${ca:+--ca-certificate "$ca"} ${snapshot_insecure:+--no-check-certificate} -i - -O "$1"
	fi
)

# k3s is neither started nor enabled before this has succeeded, or a reboot would found an empty cluster.
restore() {
	[ ! -f "$root/etc/kthrees/restored" ] || return 0
	note restore running
	! running || fail restore "$unit is already running; the image must not start it"
	install_k3s env INSTALL_K3S_SKIP_ENABLE=true INSTALL_K3S_SKIP_START=true
	snapshot=$root/var/lib/kthrees/snapshot
	mkdir -p "${snapshot%/*}" && chmod 700 "${snapshot%/*}"
	for pause in 2 4 8 16 30 30 30 0; do
		fetch_snapshot "$snapshot" && break
		note download retrying "could not fetch the snapshot from S3"
		[ $pause != 0 ] || fail download "could not fetch the snapshot from S3; its link may have expired"
		sleep $pause
	done
	note restore running
	verify "$snapshot" "$snapshot_sha256" "the snapshot"
	use_snapshot
	: >"$root/etc/kthrees/restored"
	rm -f "$snapshot"
}
