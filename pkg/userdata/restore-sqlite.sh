	data=$(printf '%s\n' "$INSTALL_K3S_EXEC" | sed -nE "s/.* (--data-dir|-d)[= ]+[\"']*([^ \"']*).*/\2/p")
	[ -n "$data" ] || data=$(sed -n "s/^data-dir: *[\"']*\([^ \"']*\).*/\1/p" "$config" "$config".d/*.y*ml 2>/dev/null | tail -n 1)
	db=$root${data:-${K3S_DATA_DIR:-/var/lib/rancher/k3s}}/server/db
	(umask 077 && mkdir -p "$db" && cp "$snapshot" "$db/restoring") || fail restore "could not copy the backup to $db"
	# On a disk that was used before, k3s would prefer etcd's data, and SQLite would apply an old log to the backup.
	# It would also refuse credentials that are newer than the backup's. Without cred, it writes them all anew.
	for old in "$db/etcd" "$db"/state.db* "${db%/db}/cred"; do
		[ ! -e "$old" ] || mv "$old" "$db/old-$$-${old##*/}" || fail restore "could not set $old aside"
	done
	mv "$db/restoring" "$db/state.db" && sync || fail restore "could not put the backup at $db/state.db"
