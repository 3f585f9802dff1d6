# These finish what the boot system could not do to a file.

step_own() {
	chown "$2" "$root$3" && chmod "$1" "$root$3" && return
	fail files "could not give $3 owner $2 and mode $1"
}

step_unpack() {
	file=$root$2
	[ "$(wc -c <"$file")" -eq "$1" ] || return 0
	packed=$(mktemp) && cat "$file" >"$packed" && gzip -dc <"$packed" >"$file" && rm "$packed" && return
	fail files "could not unpack $2"
}
