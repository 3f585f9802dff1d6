## template: jinja
#cloud-config
# {% macro kthrees_escape() %}{{ caller().encode("unicode_escape").decode().replace('"', '\\"') }}{% endmacro %}{% macro kthrees_replace() %}{% set value, line = caller().split("\n", 1) %}{{ "\n" ~ line.split(' "')[0] }} "{{ value[:-1] }}" #{% endmacro %}jinja replaces a template's value with what the comment above it renders to.
write_files:
  - path: "/etc/kthrees/bootstrap.sh"
    content: |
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
      root=${KTHREES_ROOT:-}
      config=$root/etc/rancher/k3s/config.yaml
      own=$root/etc/kthrees
      state=$root/run/cluster-api
      sentinel=$state/bootstrap-success.complete
      marker=$state/bootstrap-failed
      note() {
      (umask 77 && printf '%s\n' "$*" >>"$root/var/log/kthrees-boot.log") 2>/dev/null || :
      }
      fail() {
      note "$1" failed "$2"
      echo "KThrees: step $1 failed: $2" >&2
      rm -f "$sentinel"
      mkdir -p "$state" && printf 'step: %s\nreason: %s\n' "$1" "$2" >"$marker"
      exit 1
      }
      check_config() {
      [ -f "$config" ] || fail files "not every file was written; see /var/log/cloud-init.log"
      for file in "$config" "$config".d/*.yaml "$config".d/*.yml; do
      [ -f "$file" ] || continue
      missing=$(grep -v '^ *#' "$file" | grep -io 'CI.MISSING.JINJA.VAR/[a-z0-9_.-]*' | head -n 1)
      [ -z "$missing" ] || fail config "$file uses ${missing#*/}, which is not in the instance data; see cloud-init query --all"
      done
      }
      fetch() {
      if command -v curl >/dev/null; then
      curl -fsSL --connect-timeout 20 --speed-time 60 --max-time "$limit" -o "$2" "$1"
      else
      timeout "$limit" wget -q -T 60 -O "$2" "$1"
      fi && [ -s "$2" ]
      }
      download() {
      note download running
      for pause in 2 4 8 16 30 30 30 0; do
      said=$(fetch "$1" "$2" 2>&1) && return
      said="could not fetch ${1%%\?*}${said:+: $(echo "$said" | tail -n 1)}"
      note download retrying "$said"
      sleep $pause
      done
      fail download "$said"
      }
      verify() {
      [ -n "$2" ] || return 0
      sum=$(sha256sum <"$1")
      [ "${sum%% *}" = "$2" ] || fail verify "$3 has the SHA-256 ${sum%% *}, not $2"
      }
      find_binary() {
      PATH=${INSTALL_K3S_BIN_DIR:-$root/usr/local/bin}:$root/opt/bin:$PATH command -v k3s
      }
      running() {
      if command -v systemctl >/dev/null; then
      systemctl is-active --quiet "$unit"
      else
      rc-service "$unit" status >/dev/null 2>&1
      fi
      }
      install_k3s() {
      if [ -x "$installer" ]; then set -- "$@" "$installer"; else set -- "$@" sh "$installer"; fi
      running && stale=true || stale=false
      for pause in 10 30 0; do
      timeout "$limit" "$@" </dev/null 2>"$own/errors"
      status=$?
      cat "$own/errors" >&2
      case $status in
      0) reboot_for_policy && return ;;
      124 | 143) fail install "not done after $limit s; see journalctl -u $unit" ;;
      esac
      ! $stale && systemctl is-enabled --quiet "$unit" 2>/dev/null && return
      said="the installer exited with status $status$(sed -n '$s/^/: /p' "$own/errors")"
      note install retrying "$said"
      sleep $pause
      done
      fail install "$said"
      }
      find_process() {
      pid=$(systemctl show -p ExecMainPID "$unit" 2>/dev/null || cat "$root/run/openrc/options/$unit/child_pid" 2>/dev/null)
      pid=${pid#*=}
      [ "${pid:-0}" != 0 ] && [ -d "$root/proc/$pid" ]
      }
      await_k3s() {
      waited=0 steady=0 last=
      [ $status = 0 ] && command -v systemctl >/dev/null && needed=5 || needed=30
      while :; do
      if $is_up && { find_process || [ -z "$pid" ]; } && [ "$pid" = "${last:=$pid}" ]; then
      [ $steady -lt $needed ] || return 0
      steady=$((steady + 1))
      else
      [ $waited -lt 300 ] || fail start "$unit does not stay up (installer status $status); see journalctl -u $unit"
      steady=0 needed=30 last=
      fi
      sleep 1
      waited=$((waited + 1))
      done
      }
      stay_removed_under_openrc() {
      check=$(sed -n "s/^ExecStartPre=.* -c '\(.*\)'/\1/p" "$root/etc/systemd/system/$unit.service.d/10-kthrees-stay-removed.conf" 2>/dev/null) || return 0
      printf '%s\nexec "$@"\n' "$check" >"$own/stay-removed.sh"
      mkdir -p "$root/etc/conf.d"
      printf '\n%s\n' 'start() { command_args="/etc/kthrees/stay-removed.sh $command $command_args"; command=/bin/sh; default_start; }' >>"$root/etc/conf.d/$unit"
      }
      if_defined() {
      [ "$(command -v "$1")" != "$1" ] || "$1"
      }
      step_install() {
      [ -f "$sentinel" ] && return
      rm -f "$marker"
      check_config
      exported=$(export -p) is_up=running
      [ ! -f "$own/install.env" ] || . "$own/install.env"
      limit=${KTHREES_INSTALL_TIMEOUT:-900}
      [ "$1" = server ] && unit=k3s || unit=k3s-agent
      [ -z "${INSTALL_K3S_NAME:-}" ] || unit=k3s-$INSTALL_K3S_NAME
      flags=${INSTALL_K3S_EXEC#"$1"}
      export INSTALL_K3S_EXEC="$1${flags:+ ${flags# }}" INSTALL_K3S_FORCE_RESTART=true
      installer=${2:-$own/install.sh}
      [ -n "${2:-}" ] || download "${KTHREES_SCRIPT_URL:-https://get.k3s.io}" "$installer"
      [ -f "$installer" ] || fail install "$installer does not exist"
      verify "$installer" "${KTHREES_SCRIPT_SHA256:-}" "the install script"
      unchecked=false
      if [ -n "${2:-}" ]; then
      check_binary || unchecked=true
      else
      if_defined fetch_binary
      fi
      if_defined place_data
      [ ! -x "$root/sbin/openrc-run" ] || stay_removed_under_openrc
      [ ! -f "$own/restore.sh" ] || { . "$own/restore.sh" && restore; }
      if_defined trial || exit
      note install running
      if [ "$1" = agent ]; then install_agent; else install_k3s; fi
      ! $unchecked || check_binary || [ -z "${KTHREES_BINARY_SHA256:-}" ] || fail verify "found no k3s binary to verify"
      note start running
      await_k3s
      note start done
      mkdir -p "$state" && echo success >"$sentinel"
      }
      step_failed() {
      fail "$2" "the command exited with status $1"
      }
      step=$1
      shift
      "step_$step" "$@"
    owner: "root:root"
    permissions: "0600"
  - path: "/etc/motd"
    content: |
      Welcome.
    owner: "root:root"
    permissions: "0644"
  - path: "/srv/app/key"
    encoding: "base64"
    content: "AAEC"
    owner: "root:root"
    permissions: "0640"
  - path: "/etc/rancher/k3s/config.yaml"
    # {% call kthrees_replace() %}{% call kthrees_escape() %}{{"cluster-init: true\n"}}{{"token: \"K10abc::server:not-a-real-token\"\n"}}node-name: "{% call kthrees_escape() %}{{ ds.meta_data["local-hostname"] }}{% endcall %}{{"\"\n"}}{{"https-listen-port: 6443\n"}}{{"tls-san:\n- \"192.0.2.10\"\n- \"api.example.com\"\n"}}{% endcall %}{% raw %}.
    content: "cluster-init: true\ntoken: \"K10abc::server:not-a-real-token\"\nnode-name: \"{{ ds.meta_data[\\\"local-hostname\\\"] }}\"\nhttps-listen-port: 6443\ntls-san:\n- \"192.0.2.10\"\n- \"api.example.com\"\n" # {% endraw %}{% endcall %}.
    owner: "root:root"
    permissions: "0600"
runcmd:
  - "sh /etc/kthrees/bootstrap.sh own 0640 '1000:50' '/srv/app/key' || exit 1"
  - "export INSTALL_K3S_BIN_DIR=/opt/bin"
  # {% raw %}.
  - "echo ${#PATH}" # {% endraw %}.
  - "INSTALL_K3S_VERSION=v1.35.1+k3s1 sh /etc/kthrees/bootstrap.sh install server || exit 1 # writes /run/cluster-api/bootstrap-success.complete"
  # {% call kthrees_replace() %}{% call kthrees_escape() %}echo {{ v1.region }} >/etc/region{% endcall %}{% raw %}.
  - "echo {{ v1.region }} >/etc/region" # {% endraw %}{% endcall %}.
