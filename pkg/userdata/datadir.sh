# The boot system writes files before a data disk is mounted, and before a command or a drop-in can name another data-dir.

each_data_file() {
	while read -r file; do
		[ -z "$file" ] || $1 || fail files "could not put $file in place"
	done <<-END
		$data_files
	END
}

# A bind mount of a directory shows what the mounts below it hide.
uncover() {
	dir=$file
	while [ -n "$dir" ]; do
		dir=${dir%/*}
		mount --bind "$root$dir/" "$under" 2>/dev/null || continue
		hidden=$under${file#"$dir"} moved=0
		[ ! -f "$hidden" ] || [ "$hidden" -ef "$root$file" ] || { mkdir -p "$root${file%/*}" && mv -f "$hidden" "$root$file"; } || moved=1
		umount "$under" && [ $moved = 0 ] || return
	done
}

step_uncover() {
	under=$(mktemp -d) && each_data_file uncover && rmdir "$under"
}

# It is a copy, since a setting may name the file where it was written.
relocate() {
	new=$root$data${file#"$data_dir"}
	[ "$file" = "${file#"$data_dir"/}" ] || [ ! -f "$root$file" ] || [ "$new" -ef "$root$file" ] || { mkdir -p "${new%/*}" && cp -p "$root$file" "$new"; }
}

place_data() {
	step_uncover
	data=$(cat "$config" "$config".d/*.y*ml 2>/dev/null | sed -n "s/^data-dir: *[\"']*\([^ \"']*\).*/\1/p" | tail -n 1)
	data=${data:-${K3S_DATA_DIR:-$data_dir}}
	each_data_file relocate
	# The drop-in that keeps a removed server down must follow the data and the service's name.
	units=$root/etc/systemd/system guard=10-kthrees-stay-removed.conf
	text=$(sed "s|-e [^ ]*/server/db|-e $data/server/db|" "$units/k3s.service.d/$guard" 2>/dev/null) || return 0
	mkdir -p "$units/$unit.service.d" && printf '%s\n' "$text" >"$units/$unit.service.d/$guard"
	systemctl daemon-reload 2>/dev/null
}
