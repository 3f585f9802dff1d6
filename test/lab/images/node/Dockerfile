# A machine for the Docker provider. lib/images.sh adds support/ and pause.tar, and then k3s on top.
FROM localhost/kthrees-lab/debian:lab

COPY files/ /
COPY support/install.sh /opt/
COPY support/containerd-shim-runc-v2 /usr/local/bin/
COPY support/manifests/ /var/lib/rancher/k3s/server/manifests/
COPY pause.tar /var/lib/rancher/k3s/agent/images/

# The masked units would act on the host's kernel, or are of no use in a node.
RUN systemctl mask systemd-udevd.service systemd-binfmt.service systemd-sysctl.service systemd-modules-load.service \
      systemd-pstore.service systemd-random-seed.service systemd-journald-audit.socket proc-sys-fs-binfmt_misc.automount \
      getty.target console-getty.service haproxy.service apt-daily.timer apt-daily-upgrade.timer fstrim.timer e2scrub_all.timer \
    && systemctl set-default multi-user.target \
    && truncate --size 0 /etc/machine-id && rm -f /var/lib/dbus/machine-id \
    && mkdir -p /opt/cni /usr/local/lib/k3s && ln -s /usr/lib/cni /opt/cni/bin \
    && ln -s /usr/lib/cni/host-local /usr/local/bin/ \
    && for name in containerd ctr kubectl; do ln -s k3s /usr/local/bin/$name; done \
    && ln -s /usr/local/bin/k3s /usr/local/lib/k3s/crictl

# A release of k3s unpacks a static nsenter here, and this build does not.
RUN install -D /usr/bin/busybox /var/lib/rancher/k3s/data/lab/bin/nsenter \
    && ln -s /var/lib/rancher/k3s/data/lab /var/lib/rancher/k3s/data/current

ENV container=docker
STOPSIGNAL SIGRTMIN+3
ENTRYPOINT ["/usr/local/bin/boot"]
