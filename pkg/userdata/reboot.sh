# On Fedora CoreOS and SLE Micro the installer adds k3s's SELinux policy to the next boot's system, and does not start k3s.
# The boot system runs its commands only once, so a unit runs those from the install on, with the exported variables.
reboot_for_policy() {
	resume=$root/etc/kthrees/resume.sh
	cat "$root"/etc/yum.repos.d/rancher-k3s* "$root"/etc/zypp/repos.d/rancher-k3s* 2>/dev/null | grep -q . &&
		[ ! -f "$root/usr/share/selinux/packages/k3s.pp" ] && [ ! -f "$resume" ] && ! running || return 0
	rest=$(cat "$root/etc/kthrees/commands.sh" "$root/var/lib/cloud/instance/scripts/runcmd" 2>/dev/null | sed -n '/^INSTALL_K3S_VERSION=.* # writes /,$p')
	[ -n "$rest" ] || fail install "k3s's SELinux policy needs a reboot; put it in the image"
	(umask 77 && printf '%s\n' "$exported" 'export INSTALL_K3S_SKIP_START=false' "$rest" >"$resume")
	mkdir -p "$root/etc/systemd/system"
	printf '%s\n' '[Unit]' Wants=network-online.target After=network-online.target '[Service]' Type=oneshot RemainAfterExit=yes \
		'ExecStartPre=systemctl disable --no-reload %n' "ExecStart=/bin/sh $resume" '[Install]' WantedBy=multi-user.target >"$root/etc/systemd/system/kthrees-resume.service"
	systemctl disable "$unit"
	echo "KThrees: rebooting for k3s's SELinux policy" >&2
	systemctl enable kthrees-resume && systemctl reboot || fail install "could not reboot"
	exit 1
}
