package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// The Secrets of a cluster. The credentials come first.
const (
	serverCA = iota
	clientCA
	etcdCA
	serverToken
	agentToken
	kubeconfig
	birthRecord
	operationRecord
)

var purposes = [...]string{"ca", "cca", "etcd", "token", "agent-token", "kubeconfig", "k3s-birth", "k3s-operations"}

// secret keeps its content when it is lost, as a backup would.
type secret struct {
	made, lost, damaged bool
	// usersOwn is true if the user brought it.
	usersOwn bool
	owner    preflight.Owner
	digest   string
}

func (s secret) exists() bool { return s.made && !s.lost }
func (s secret) usable() bool { return s.exists() && !s.damaged }

// obstacle is something that keeps a new server from being made or from booting.
type obstacle string

const (
	templateMissing   obstacle = "the template is missing"
	dryRunRefused     obstacle = "core refuses new Machines"
	sourceUnavailable obstacle = "a source is unavailable"
	cannotRender      obstacle = "the spec cannot be rendered"
	fixedValueChanged obstacle = "a fixed value is changed"
	notProvisioned    obstacle = "the infrastructure is not provisioned"
)

// management is what the management cluster holds, beside the Machines and the spec.
type management struct {
	secrets    [len(purposes)]secret
	birth      birth.Record
	operations operation.Record
	// marked is the status's word that the cluster is initialized, which a move drops.
	marked bool
	// adopted is true if another provider founded the cluster, and synced once KThrees has written to its Machines.
	adopted, synced bool
	kubeconfigStale bool
	tokenCopied     bool
	// oldTemplateGone is true if no server can be copied.
	oldTemplateGone bool
	obstacles       []obstacle
}

func (m *management) has(obstacles ...obstacle) bool {
	return slices.ContainsFunc(obstacles, func(o obstacle) bool { return slices.Contains(m.obstacles, o) })
}

func (m *management) failure(o obstacle) error {
	if m.has(o) {
		return errors.New(string(o))
	}
	return nil
}

func (w *world) generate(purpose int) {
	w.serial++
	w.secrets[purpose] = secret{made: true, owner: preflight.ControlPlane, digest: fmt.Sprint("digest-", w.serial)}
}

// roundTrip gives a record as it is read back.
func roundTrip[T any](marshal func() ([]byte, error), unmarshal func([]byte) (T, error)) T {
	data, err := marshal()
	if err != nil {
		panic(err)
	}
	record, err := unmarshal(data)
	if err != nil {
		panic(err)
	}
	return record
}

func (w *world) storeBirth(record *birth.Record) {
	w.birth, w.synced = *roundTrip(record.Marshal, birth.Unmarshal), true
	if !w.secrets[birthRecord].exists() {
		w.generate(birthRecord)
	}
	w.initialized = w.initialized || record.Initialized
}

func (w *world) secretFacts(purpose int) preflight.Secret {
	s := w.secrets[purpose]
	switch name := purposes[purpose]; {
	case !s.exists():
		return preflight.Secret{Purpose: name, Missing: true, Problem: "Secret " + name + " does not exist"}
	case s.damaged:
		return preflight.Secret{Purpose: name, Owner: s.owner, Digest: s.digest, Problem: "Secret " + name + " cannot be read"}
	default:
		return preflight.Secret{Purpose: name, Owner: s.owner, Digest: s.digest}
	}
}

func (w *world) configSpec() (config bootstrapv1.KThreesConfigSpec) {
	if w.external {
		config.ServerConfig.Datastore = &bootstrapv1.Datastore{}
	}
	if w.encrypts {
		config.ServerConfig.SecretsEncryption = new(true)
	}
	if w.s3 {
		config.ServerConfig.EtcdSnapshots.S3 = &bootstrapv1.SnapshotS3{}
	}
	return config
}

func (w *world) datastoreKind() k3sconfig.DatastoreKind {
	switch {
	case w.external:
		return k3sconfig.External
	case w.sqlite:
		return k3sconfig.SQLite
	}
	return k3sconfig.Etcd
}

// facts gives what the controller would read from the management cluster.
func (w *world) facts() *decision.Facts {
	born := w.configSpec()
	f := &decision.Facts{FailureDomains: []string{"a", "b", "c"}, Request: w.request, VersionChange: w.versionChange, Inputs: fmt.Sprint(w.edits)}
	f.Now, f.MarkedInitialized, f.AllowedEtcdUpgrade = w.now, w.marked, w.allowedUpgrade
	f.KubeconfigStale, f.TokenCopied = w.kubeconfigStale, w.tokenCopied
	f.Cluster = &preflight.Cluster{Name: "site", Provisioned: !w.has(notProvisioned), Endpoint: clusterv1.APIEndpoint{Host: cmp.Or(w.endpoint, firstEndpoint), Port: 6443}}
	f.Spec = plan.Spec{
		Replicas: w.replicas, MaxSurge: w.maxSurge, Version: w.version.String(), Config: born, SnapshotBeforeUpgrade: w.snapshotFirst,
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: "infrastructure.example", Kind: "HostTemplate", Name: "servers"},
	}
	f.Spec.Datastore = w.datastoreKind()
	if w.has(fixedValueChanged) && w.initialized && w.secrets[birthRecord].usable() {
		f.Spec.Config.ServerConfig.ClusterDomain = "other.example"
	}
	f.Failures = preflight.Failures{
		TemplateMissing: w.has(templateMissing), DryRun: w.failure(dryRunRefused), Source: w.failure(sourceUnavailable), Render: w.failure(cannotRender),
	}
	if w.s3SecretLost {
		f.Failures.S3 = errors.New("the S3 Secret does not exist")
	}
	s := &f.Secrets
	for purpose, fact := range []*preflight.Secret{&s.ServerCA, &s.ClientCA, &s.EtcdCA, &s.ServerToken, &s.AgentToken, &s.Kubeconfig, &s.Birth, &s.Operations} {
		*fact = w.secretFacts(purpose)
	}
	if w.secrets[birthRecord].usable() {
		f.Birth = new(w.birth)
	}
	if w.secrets[operationRecord].usable() {
		f.Operations = w.operations
	}
	for _, s := range w.where((*server).known) {
		f.Servers = append(f.Servers, preflight.Server{Machine: w.describe(s), Version: s.version.String(), Config: &born, Synced: w.synced, HasTemplate: !w.oldTemplateGone})
	}
	w.addProcedureFacts(f)
	if f.Running = w.runningVersions(); w.updatesNodes {
		w.addNodeFacts(f)
	}
	return f
}

// runningVersions gives those of the Machines that have come up or, if a move has dropped every status, the oldest.
func (w *world) runningVersions() (running []k3sversion.Version) {
	var all []k3sversion.Version
	for _, s := range w.where((*server).known) {
		if all = append(all, s.version); s.hasNodeRef {
			running = append(running, s.version)
		}
	}
	if len(running) == 0 && len(all) > 0 {
		running = append(running, slices.MinFunc(all, k3sversion.Compare))
	}
	slices.SortFunc(running, k3sversion.Compare)
	return slices.Compact(running)
}

func (w *world) isOutdated(s *server) bool {
	return s.config != w.config || s.version != w.version || w.needsNewMachine(s)
}

func (w *world) describe(s *server) plan.Machine {
	m := plan.Machine{
		Name: s.name, Created: s.created, FailureDomain: s.failureDomain, HasUserData: s.hasUserData, Restores: s.restores,
		Rejected: s.rejected, Evicted: s.evicted, Deleting: s.deleting, Hooked: s.hooked, Drained: s.drained, ExclusionBegan: s.exclusionBegan,
		Busy: s.marks.Updating || s.busyElsewhere,
	}
	if !s.anonymous {
		m.HostNames, m.Addresses = []string{s.host}, []string{s.address()}
	}
	if s.hasUserData {
		m.ProviderID = "host://" + s.name
	}
	if w.isOutdated(s) {
		m.Outdated = []string{"the spec changed"}
	}
	if s.hasNodeRef {
		m.Node = s.host
	}
	if s.otherHook {
		m.OtherHooks = []string{"other"}
	}
	return m
}
