package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// Drift says how a Machine differs from the spec in ways that only a new Machine can mend.
// It compares specs, never rendered output, so that a new release of KThrees rolls nothing.
// It names fields without their values, which may be credentials.
func (s Spec) Drift(made Made, network k3sconfig.Network, now time.Time) []string {
	var reasons []string
	if version := k3sversion.Canonical(made.Version); version != "" && version != s.Version {
		reasons = append(reasons, fmt.Sprintf("version is %s, not %s", version, s.Version))
	}
	if kind := s.InfrastructureRef.GroupKind().String(); made.TemplateName != "" && made.TemplateGroupKind != "" &&
		(made.TemplateName != s.InfrastructureRef.Name || made.TemplateGroupKind != kind) {
		reasons = append(reasons, fmt.Sprintf("made from %s %s, not %s %s", made.TemplateGroupKind, made.TemplateName, kind, s.InfrastructureRef.Name))
	}
	if made.Config != nil {
		if fields := ChangedFields("kthreesConfigSpec", made.Config, &s.Config, network); len(fields) > 0 {
			reasons = append(reasons, strings.Join(fields, ", ")+" changed")
		}
	}
	if made.At.Before(s.RolloutAfter) && !now.Before(s.RolloutAfter) {
		reasons = append(reasons, "made before rollout.after")
	}
	if s.MaxAge > 0 && now.Sub(made.At) >= s.MaxAge {
		reasons = append(reasons, "older than rollout.maxMachineAgeDays")
	}
	if s.expiresSoon(made, now) {
		reasons = append(reasons, "its certificates expire within rollout.before.certificatesExpiryDays")
	}
	return reasons
}

func (s Spec) expiresSoon(made Made, now time.Time) bool {
	margin := s.ExpiryMargin
	// Certificates shorter-lived than the margin would make every new server outdated at once. Replace such servers at half their lifetime instead.
	if lifetime := made.Expiry.Sub(made.At); made.ExpiryMargin >= margin {
		margin = min(margin, lifetime/2)
	}
	return s.ExpiryMargin > 0 && !made.Expiry.IsZero() && made.Expiry.Sub(now) <= margin
}

// NeedsSnapshot reports whether the next server would be the first of a new version, and must wait for a snapshot.
func (s Spec) NeedsSnapshot(versions []string) bool {
	return s.SnapshotBeforeUpgrade && len(versions) > 0 && !slices.ContainsFunc(versions, func(v string) bool { return k3sversion.Canonical(v) == s.Version })
}

// ChangedFields names the fields in which two configs mean something else.
func ChangedFields(path string, was, is *bootstrapv1.KThreesConfigSpec, network k3sconfig.Network) []string {
	// The common case, at a small part of the cost.
	if reflect.DeepEqual(was, is) {
		return nil
	}
	return differingFields(path, reflect.ValueOf(effective(was, network)), reflect.ValueOf(effective(is, network)))
}

// effective gives one spelling to all specs that mean the same.
func effective(spec *bootstrapv1.KThreesConfigSpec, network k3sconfig.Network) bootstrapv1.KThreesConfigSpec {
	fixed := k3sconfig.FixedValues(spec, network)
	out := spec.DeepCopy()
	out.Default()
	out.Version = ""

	out.Format = k3sconfig.FormatOf(out)
	out.NTP.Enabled = new(ptr.Deref(out.NTP.Enabled, len(out.NTP.Servers) > 0))
	out.Install.TimeoutSeconds = new(ptr.Deref(out.Install.TimeoutSeconds, 900))
	out.Install.ScriptURL = cmp.Or(out.Install.ScriptURL, "https://get.k3s.io")
	for i := range out.Users {
		out.Users[i].LockPassword = new(ptr.Deref(out.Users[i].LockPassword, true))
	}
	for host, config := range out.Registries.Configs {
		config.InsecureSkipVerify = new(ptr.Deref(config.InsecureSkipVerify, false))
		out.Registries.Configs[host] = config
	}

	for i := range out.Files {
		if !ptr.Deref(out.Files[i].Append, false) {
			out.Files[i].Append = nil
		}
	}

	agent, server := &out.AgentConfig, &out.ServerConfig
	if out.Hardening == bootstrapv1.CIS && server.SecretsEncryption == nil {
		server.SecretsEncryption = new(true)
	}
	for _, off := range []**bool{
		&out.Compress, &out.StopOnCommandFailure, &agent.AirGapped, &server.DisableNetworkPolicy, &server.DisableKubeProxy, &server.SecretsEncryption,
		&server.EtcdSnapshots.Compress,
	} {
		*off = new(ptr.Deref(*off, false))
	}
	snapshots := &server.EtcdSnapshots
	snapshots.Schedule, snapshots.Retention = cmp.Or(snapshots.Schedule, k3sconfig.DefaultSchedule), new(ptr.Deref(snapshots.Retention, k3sconfig.DefaultRetention))
	if snapshots.S3 != nil {
		snapshots.S3 = &bootstrapv1.SnapshotS3{} // Its content reaches the servers in a Secret.
	}
	agent.JoinTokenTTLSeconds = nil
	// Of two labels with one key the later wins, so only their order counts.
	for _, items := range [][]string{agent.NodeLabels, agent.NodeTaints} {
		slices.SortStableFunc(items, func(a, b string) int { return cmp.Compare(keyOf(a), keyOf(b)) })
	}
	agent.AirGappedInstallScriptPath = cmp.Or(agent.AirGappedInstallScriptPath, "/opt/install.sh")
	server.FlannelBackend = fixed["flannel-backend"]
	server.HTTPSListenPort = cmp.Or(server.HTTPSListenPort, "6443")
	server.ClusterCidr, server.ServiceCidr = fixed["cluster-cidr"], fixed["service-cidr"]
	server.ClusterDNS, server.ClusterDomain = fixed["cluster-dns"], fixed["cluster-domain"]
	server.DisableExternalCloudProvider, server.EtcdProxyImage = nil, "" //nolint:staticcheck // They have no effect.
	return *out
}

// keyOf gives the key of a label or a taint.
func keyOf(item string) string { return item[:strings.IndexAny(item+"=", "=:")] }

func differingFields(path string, a, b reflect.Value) []string {
	if a.Kind() != reflect.Struct {
		if equality.Semantic.DeepEqual(a.Interface(), b.Interface()) {
			return nil
		}
		return []string{path}
	}
	var fields []string
	for i := range a.NumField() {
		name, _, _ := strings.Cut(a.Type().Field(i).Tag.Get("json"), ",")
		fields = append(fields, differingFields(path+"."+name, a.Field(i), b.Field(i))...)
	}
	return fields
}
