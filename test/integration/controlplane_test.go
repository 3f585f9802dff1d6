package integration

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

const settled = controlplanev1.SettledCondition

var beGone = MatchError(ContainSubstring("not found"))

func (s *site) controlPlane() *controlplanev1.KThreesControlPlane {
	return &controlplanev1.KThreesControlPlane{ObjectMeta: s.named("servers")}
}

func (s *site) lookUp(obj client.Object) func() error {
	return func() error {
		_, err := current(s, obj)()
		return err
	}
}

// setPaused returns once the control plane has noticed.
func (s *site) setPaused(paused bool) {
	s.THelper()
	s.patch(s.cluster, fmt.Sprintf(`{spec: {paused: %t}}`, paused))
	s.expectCondition(s.controlPlane(), clusterv1.PausedCondition, map[bool]string{true: "Paused", false: "NotPaused"}[paused])
}

// reject stands in for a MachineHealthCheck.
func (s *site) reject(machine *clusterv1.Machine) {
	s.patchStatus(machine, fmt.Sprintf(`{conditions: [
  {type: HealthCheckSucceeded, status: "False", reason: NodeStartupTimeout, message: "", lastTransitionTime: %[1]q},
  {type: OwnerRemediated, status: "False", reason: WaitingForRemediation, message: "", lastTransitionTime: %[1]q}]}`, time.Now().UTC().Format(time.RFC3339)))
}

func TestTheFirstServerIsMadeWithTheClustersNetworkInAFailureDomain(t *testing.T) {
	s := newSite(t)
	s.patch(s.cluster, `{spec: {clusterNetwork: {pods: {cidrBlocks: ["fd00:1::/56", 10.1.0.0/16]}, services: {cidrBlocks: ["fd00:2::/112", 10.2.0.0/16]}, serviceDomain: site.test}}}`)
	s.patchStatus(s.cluster, `{failureDomains: [{name: a, controlPlane: false}, {name: b, controlPlane: true}]}`)
	controlPlane := s.addControlPlane(func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.Replicas, spec.MachineNaming.Template = new(int32(3)), "{{ .cluster.name }}-cp-{{ .random }}"
	})
	machine, config := s.firstServer()

	s.Expect(machine).To(And(
		HaveField("Name", MatchRegexp("^c-cp-[a-z0-9]{5}$")), HaveField("Spec.FailureDomain", "b"), HaveField("Spec.Version", version),
		HaveField("Annotations", HaveKey(controlplanev1.PreTerminateHookAnnotation)), HaveField("Labels", HaveKey(clusterv1.MachineControlPlaneLabel))))
	infrastructure := s.parse(`{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: TestMachine, metadata: {name: ` + machine.Name + `}}`)
	s.Expect(current(s, infrastructure)()).To(HaveField("Object", HaveKeyWithValue("spec", HaveKeyWithValue("size", "small"))))

	n := s.node(config)
	s.Expect(n.config).To(And(HaveKeyWithValue("cluster-cidr", "fd00:1::/56,10.1.0.0/16"),
		HaveKeyWithValue("service-cidr", "fd00:2::/112,10.2.0.0/16"), HaveKeyWithValue("cluster-domain", "site.test")))
	s.Expect(n.files).To(HaveKeyWithValue("/var/lib/rancher/k3s/server/tls/server-ca.crt", string(s.secret("c-ca").Data["tls.crt"])))
	s.Expect(s.secret("c-kubeconfig")).To(And(HaveField("Type", clusterv1.ClusterSecretType), HaveField("Labels", HaveKeyWithValue(clusterv1.ClusterNameLabel, "c"))))

	s.expectCondition(controlPlane, settled, "WaitingForFirstServer", machine.Name)
	s.expectCondition(controlPlane, clusterv1.ScalingUpCondition, "ScalingUp", "1 of 3")
	s.Expect(current(s, controlPlane)()).To(HaveField("Status", And(
		HaveField("Replicas", HaveValue(BeEquivalentTo(1))), HaveField("ReadyReplicas", HaveValue(BeZero())), HaveField("Versions", BeEmpty()),
		HaveField("Initialization.ControlPlaneInitialized", BeNil()), HaveField("Selector", ContainSubstring("cluster-name=c")))))
	s.Expect(s.servers()).To(HaveLen(1))
}

func TestNothingIsFoundedOnRangesThatOverlapTheClusters(t *testing.T) {
	s := newSite(t)
	s.patchStatus(s.cluster, `{initialization: {infrastructureProvisioned: false}}`)
	controlPlane := s.addControlPlane(nil)
	s.expectCondition(controlPlane, settled, "WaitingForCluster")
	s.patch(s.cluster, `{spec: {clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/8]}}}}`)
	s.patchStatus(s.cluster, `{initialization: {infrastructureProvisioned: true}}`)
	s.expectCondition(controlPlane, settled, "InvalidSpec", "10.0.0.0/8 (from the Cluster's clusterNetwork) overlaps")
	s.Expect(s.servers()).To(BeEmpty())
}

func TestAMissingTemplateIsNamed(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.MachineTemplate.Spec.InfrastructureRef.Name = "large"
	})
	s.expectCondition(controlPlane, settled, "TemplateUnavailable", "TestMachineTemplate large")
	s.create(s.parse(`{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: TestMachineTemplate, metadata: {name: large}, spec: {template: {spec: {}}}}`))
	s.firstServer()
}

func TestATemplateThatMayNotBeReadIsSaidToBeForbidden(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: "resource.k8s.io", Kind: "ResourceClaimTemplate", Name: "hosts"}
	})
	s.expectCondition(controlPlane, settled, "TemplateUnavailable", `"hosts" is forbidden`)
}

func TestSeededSecretsAreUsedAndOutliveTheCluster(t *testing.T) {
	s := newSite(t)
	s.seed(credentials.ServerCA, credentials.ServerToken)
	authority, token := s.secret("c-ca"), s.secret("c-token")
	controlPlane := s.addControlPlane(nil)
	_, config := s.firstServer()
	n := s.node(config)
	s.Expect(n.files).To(HaveKeyWithValue("/var/lib/rancher/k3s/server/tls/server-ca.key", string(authority.Data["tls.key"])))
	s.Expect(n.config).To(HaveKeyWithValue("token", HaveSuffix(":"+string(token.Data["value"]))))

	s.delete(controlPlane)
	s.Eventually(s.lookUp(controlPlane)).Should(beGone)
	s.Expect(s.secret("c-ca")).To(Equal(authority))
	s.expectNoSecret("c-cca")
}

func TestLostCredentialsAreReportedAndNeverRegenerated(t *testing.T) {
	for _, name := range []string{"c-ca", "c-cca", "c-etcd", "c-token", "c-agent-token", "c-k3s-birth"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.runningCluster()
			backup := s.secret(name)
			s.delete(backup)
			s.expectCondition(s.controlPlane(), controlplanev1.CredentialsAvailableCondition, "CredentialsUnavailable", name+" does not exist", "backup")
			s.expectNoSecret(name)
			s.create(&corev1.Secret{ObjectMeta: s.named(name), Data: backup.Data})
			s.expectCondition(s.controlPlane(), controlplanev1.CredentialsAvailableCondition, "Available")
		})
	}
}

func TestALostCAIsNamedBeforeTheKubeconfigThatWasLostWithIt(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	s.secret("c-kubeconfig")
	s.delete(s.secret("c-ca"))
	s.expectCondition(s.controlPlane(), controlplanev1.CredentialsAvailableCondition, "CredentialsUnavailable")
	s.delete(s.secret("c-kubeconfig"))
	s.expectCondition(s.controlPlane(), settled, "CredentialsUnavailable", "c-ca does not exist; Secret c-kubeconfig does not exist")
}

func TestALostBirthRecordIsNotGuessedWhenNoServerIsLeft(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(nil)
	machine, _ := s.firstServer()
	s.initialize()
	s.secret("c-kubeconfig")
	s.setPaused(true)
	s.delete(machine)
	s.delete(s.secret("c-k3s-birth"))
	s.patchStatus(controlPlane, `null`)
	s.patchStatus(s.cluster, `{initialization: {controlPlaneInitialized: null}}`)
	s.setPaused(false)

	s.expectCondition(controlPlane, controlplanev1.CredentialsAvailableCondition, "CredentialsUnavailable", "c-k3s-birth does not exist")
	s.expectNoSecret("c-k3s-birth")
	s.Expect(s.servers()).To(BeEmpty())
}

func TestTheKubeconfigIsRebuiltAndRenewed(t *testing.T) {
	s := newSite(t)
	s.runningCluster()
	lost := s.secret("c-kubeconfig")
	s.delete(lost)
	s.Expect(s.secret("c-kubeconfig").UID).NotTo(Equal(lost.UID))

	aged := s.secret("c-kubeconfig")
	aged.Data["value"] = s.kubeconfigExpiringIn(24 * time.Hour)
	s.Expect(api.Update(s.ctx, aged)).To(Succeed())
	s.Eventually(func() time.Time { return s.clientCertificate().NotAfter }).Should(BeTemporally(">", time.Now().AddDate(0, 11, 0)))
}

func TestMetadataTimeoutsTaintsAndGatesChangeInPlace(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(nil)
	machine, config := s.firstServer()
	s.initialize()
	s.patch(machine, `{metadata: {labels: {theirs: kept}}}`)
	infrastructure := s.parse(`{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: TestMachine, metadata: {name: ` + machine.Name + `}}`)

	s.patch(controlPlane, `{spec: {machineTemplate: {metadata: {labels: {tier: gold}, annotations: {note: here}}, nodeDeletionTimeout: 1500ms, spec: {
  deletion: {nodeDrainTimeoutSeconds: 0}, readinessGates: [{conditionType: Audited}], taints: [{key: k, effect: NoSchedule, propagation: Always}]}}}}`)
	s.Eventually(current(s, machine)).Should(And(
		HaveField("Labels", HaveKeyWithValue("tier", "gold")), HaveField("Annotations", HaveKeyWithValue("note", "here")),
		HaveField("Spec.Deletion", clusterv1.MachineDeletionSpec{NodeDrainTimeoutSeconds: new(int32(0)), NodeDeletionTimeoutSeconds: new(int32(2))}),
		HaveField("Spec.ReadinessGates", HaveLen(3)), HaveField("Spec.Taints", HaveLen(1))))
	s.Expect(current(s, config)()).To(HaveField("Labels", HaveKey("tier")))
	s.Expect(current(s, infrastructure)()).To(HaveField("GetLabels()", HaveKey("tier")))

	s.patch(controlPlane, `{spec: {machineTemplate: {metadata: null, nodeDeletionTimeout: null, spec: {deletion: null, readinessGates: null, taints: null}}}}`)
	s.Eventually(current(s, machine)).Should(And(
		HaveField("Labels", And(HaveKey("theirs"), Not(HaveKey("tier")))), HaveField("Spec.Deletion", BeZero()),
		HaveField("Spec.ReadinessGates", HaveLen(2)), HaveField("Spec.Taints", BeEmpty())))
	s.Expect(current(s, infrastructure)()).To(HaveField("GetLabels()", Not(HaveKey("tier"))))
	s.expectCondition(machine, clusterv1.MachineUpToDateCondition, "UpToDate")
}

func TestAnOutdatedMachineSaysWhyAndStaysWhileEtcdIsUnknown(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(nil)
	machine, _ := s.firstServer()
	s.initialize()
	s.patch(controlPlane, `{spec: {version: v1.35.1+k3s2, kthreesConfigSpec: {agentConfig: {kubeletArgs: [token=hidden]}}}}`)
	s.expectCondition(machine, clusterv1.MachineUpToDateCondition, "NotUpToDate", "version is v1.35.1+k3s1, not v1.35.1+k3s2", "agentConfig.kubeletArgs changed")
	s.reject(machine)
	s.expectCondition(controlPlane, clusterv1.RemediatingCondition, "Remediating", "is not replaced")
	s.expectCondition(controlPlane, settled, "APIServerUnreachable")
	s.Consistently(s.servers).Should(ConsistOf(HaveField("DeletionTimestamp", BeNil())))
	s.Expect(current(s, controlPlane)()).To(HaveField("Status.Versions", ConsistOf(clusterv1.StatusVersion{Version: version, Replicas: 1})))
}

func TestAChangedSourceOrEndpointRollsNothingAndIsReported(t *testing.T) {
	s := newSite(t)
	source := &corev1.Secret{ObjectMeta: s.named("vault"), StringData: map[string]string{"key": "old"}}
	s.create(source)
	controlPlane := s.addControlPlane(func(spec *controlplanev1.KThreesControlPlaneSpec) {
		spec.KThreesConfigSpec.Files = []bootstrapv1.File{{Path: "/etc/key", ContentFrom: &bootstrapv1.FileSource{Secret: &bootstrapv1.KeyReference{Name: "vault", Key: "key"}}}}
	})
	machine, config := s.firstServer()
	s.node(config)
	s.patch(machine, `{spec: {bootstrap: {dataSecretName: `+config.Name+`}}}`)
	s.initialize()
	s.expectCondition(controlPlane, controlplanev1.InputsCurrentCondition, "Current")

	s.patch(source, `{stringData: {key: new}}`)
	s.patch(s.cluster, `{spec: {controlPlaneEndpoint: {host: localhost}}}`)
	s.expectCondition(controlPlane, controlplanev1.InputsCurrentCondition, "InputsChanged", "Secret vault", "endpoint", machine.Name)
	s.expectCondition(controlPlane, clusterv1.MachinesUpToDateCondition, "UpToDate")
	s.Eventually(func() string { return string(s.secret("c-kubeconfig").Data["value"]) }).Should(ContainSubstring("https://localhost:"))
}

func TestAFirstServerThatNeverCameUpIsReplacedUntilRetriesRunOut(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.RemediationStrategy.MaxRetry = new(int32(1)) })
	for range 2 {
		machine, config := s.firstServer()
		s.Expect(s.node(config).config).To(HaveKey("cluster-init"))
		s.reject(machine)
		s.Eventually(s.lookUp(machine)).Should(beGone)
	}
	machine, _ := s.firstServer()
	s.reject(machine)
	s.expectCondition(controlPlane, settled, "RetriesExhausted", machine.Name, "maxRetry")
	s.Expect(current(s, controlPlane)()).To(HaveField("Status.LastRemediation.RetryCount", BeEquivalentTo(1)))
}

func TestAClusterThatLostAllServersIsNotFoundedAgainEvenWithoutItsStatus(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(nil)
	machine, _ := s.firstServer()
	s.initialize()
	s.setPaused(true)
	s.delete(machine)
	s.patchStatus(controlPlane, `null`)
	s.patchStatus(s.cluster, `{initialization: {controlPlaneInitialized: null}}`)
	s.setPaused(false)

	s.expectCondition(controlPlane, settled, "AllServersLost")
	s.Consistently(s.servers).Should(BeEmpty())
}

func TestDeletionWaitsForTheWorkers(t *testing.T) {
	s := newSite(t)
	controlPlane := s.addControlPlane(nil)
	server, _ := s.firstServer()
	s.initialize()
	worker, _ := s.addMachine("worker", asWorker, bootstrapv1.KThreesConfigSpec{})
	s.patch(server, `{metadata: {finalizers: [machine.cluster.x-k8s.io]}}`)

	s.delete(controlPlane)
	s.expectCondition(controlPlane, settled, "WaitingForWorkers")
	s.Expect(current(s, server)()).To(HaveField("DeletionTimestamp", BeNil()))
	s.delete(worker)
	s.expectCondition(controlPlane, settled, "WaitingForHostRemoval", server.Name)
	s.Expect(current(s, server)()).To(HaveField("Annotations", Not(HaveKey(controlplanev1.PreTerminateHookAnnotation))))
	s.patch(server, `{metadata: {finalizers: null}}`)
	s.Eventually(s.lookUp(controlPlane)).Should(beGone)
	s.expectNoSecret("c-token")
}
