package service_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/service"
)

func TestSystemdNamesWhatOverridesTheConfiguration(t *testing.T) {
	g, systemd := NewWithT(t), service.Systemd{Root: t.TempDir()}
	write(g, systemd.Root+"/etc/default/k3s", "# K3S_TOKEN_FILE=/a\nK3S_TOKEN=private\nK3S_AGENT_TOKEN_FILE='/b'\n")
	standIn(t, "systemctl", `case "$*" in
list-units*) echo 'k3s.service loaded active running K' ;;
*) printf '%s\n' 'ExecStart={ path=/bin/k3s ; argv[]=/bin/k3s server -t private --agent-token=private --tls-san a --etcd-s3-session-token=private ; ignore_errors=no }' \
	'Environment=A=1 K3S_TOKEN_FILE=/c' 'EnvironmentFiles=/etc/default/k3s (ignore_errors=yes)' ;;
esac`)
	k3s, err := systemd.Find(true)
	g.Expect(k3s.Overrides, err).To(Equal("K3S_TOKEN_FILE --token --agent-token K3S_AGENT_TOKEN_FILE"))
	g.Expect(k3s.Overridden("--server", "--token")).To(Equal("--token"))
	g.Expect(k3s.Overridden("--server", "--token-file")).To(BeEmpty())
}

func TestOpenRCNamesWhatOverridesTheConfiguration(t *testing.T) {
	g, openRC := NewWithT(t), service.OpenRC{Root: t.TempDir()}
	standIn(t, "rc-service", "")
	write(g, openRC.UpdaterDirectory()+"/k3s-agent", "# --token\ncommand=\"/bin/k3s\"\ncommand_args=\"agent \\\n\t'--server' \\\n\t'https://a' \\\n\t'--token-file=/b' \\\n\"\n")
	g.Expect(openRC.Find(false)).To(HaveField("Overrides", "--server --token-file"))
}
