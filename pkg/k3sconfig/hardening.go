package k3sconfig

import (
	"fmt"
	"slices"
	"strings"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// The settings are those of k3s's CIS hardening guide.

const (
	admissionPath   = "/etc/kthrees/hardening/admission.yaml"
	auditPolicyPath = "/etc/kthrees/hardening/audit.yaml"

	// The Pod that brings an update to a node is privileged, and runs in kube-system.
	admissionConfig = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: PodSecurity
  configuration:
    apiVersion: pod-security.admission.config.k8s.io/v1
    kind: PodSecurityConfiguration
    defaults: {enforce: restricted, audit: restricted, warn: restricted}
    exemptions: {namespaces: [kube-system]}
- name: EventRateLimit
  configuration:
    apiVersion: eventratelimit.admission.k8s.io/v1alpha1
    kind: Configuration
    limits: [{type: Namespace, qps: 50, burst: 500}]
`
	// Heartbeats would be most of the log, and wear a flash card out.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, verbs: [get, update], resources: [{group: coordination.k8s.io, resources: [leases]}]}
- {level: None, nonResourceURLs: [/healthz*, /livez*, /readyz*]}
- {level: Metadata}
`
)

// harden adds each argument that the user has not given.
func (s *settings) harden(role Role) {
	add := func(key string, arguments ...string) {
		given := s.items(key)
		s.list(key, append(slices.DeleteFunc(arguments, func(argument string) bool {
			flag, _, _ := strings.Cut(argument, "=")
			return setsFlag(given, flag)
		}), given...))
	}
	add("kubelet-arg", "streaming-connection-idle-timeout=5m", "tls-cipher-suites="+strings.Join(k3sCipherSuites, ","))
	if role == Agent {
		return
	}
	// The API server exits if this plugin has no configuration.
	if !setsFlag(s.items("kube-apiserver-arg"), "admission-control-config-file") {
		add("kube-apiserver-arg", "enable-admission-plugins=NodeRestriction,EventRateLimit", "admission-control-config-file="+admissionPath)
	}
	add("kube-apiserver-arg", "audit-policy-file="+auditPolicyPath, "audit-log-path=/var/log/kubernetes/audit/audit.log",
		"audit-log-maxage=30", "audit-log-maxbackup=10", "audit-log-maxsize=100", "service-account-extend-token-expiration=false")
	add("kube-controller-manager-arg", "terminated-pod-gc-threshold=100")
}

// hardenedServerFiles has a hook for the certificates' modes, since k3s may write those anew at any start.
func hardenedServerFiles(spec *bootstrapv1.KThreesConfigSpec, dataDir string) []userdata.File {
	if spec.Hardening != bootstrapv1.CIS {
		return nil
	}
	return []userdata.File{privateFile(admissionPath, []byte(admissionConfig)), privateFile(auditPolicyPath, []byte(auditPolicy)), {
		Path: "/etc/systemd/system/k3s.service.d/20-kthrees-hardening.conf", Verbatim: true,
		Content: fmt.Appendf(nil, "[Service]\nExecStartPost=-/bin/sh -c 'chmod 600 %[1]s/server/tls/*.crt %[1]s/server/tls/etcd/*.crt'\n", dataDir),
	}}
}
