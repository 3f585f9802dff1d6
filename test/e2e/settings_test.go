package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/bcrypt"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// serveImage has a registry serve mirrored/sleeper:1 to the user puller, with this password alone. It gives the registry's address.
func (h host) serveImage(ctx context.Context, password string) string {
	GinkgoHelper()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	Expect(err).NotTo(HaveOccurred())
	h.sh(ctx, `echo "puller:$1" >/etc/docker/registry/users
		echo '{version: 0.1, http: {addr: ":5000"}, storage: {inmemory: {}}, auth: {htpasswd: {realm: lab, path: /etc/docker/registry/users}}}' >/etc/docker/registry/config.yml
		systemctl restart docker-registry`, string(hash))
	address := h.address(ctx) + ":5000"
	Eventually(ctx, func() (string, error) {
		return host(lab.managementNode).try(ctx, `ctr -n k8s.io images push --plain-http --user "puller:$1" "$2/mirrored/sleeper:1" "$3"`, password, address, lab.pauseImage)
	}).ShouldNot(BeNil())
	return address
}

var _ = Describe("A cluster with a registry mirror, short-lived tokens and a cloud config", Label("bootstrap", "settings"), Ordered, ContinueOnFailure, func() {
	const password = `p"#; \w`
	var (
		c        *cluster
		registry string
		worker   host
	)
	clouds := func(password string) map[string]string {
		return map[string]string{"clouds.yaml": "clouds: {site: {auth: {auth_url: 'https://keystone.invalid', username: capi, password: '" + password + "'}}}"}
	}

	BeforeAll(func(ctx context.Context) {
		registry = startHost(ctx, "registry-"+rand.String(4), "docker-registry").serveImage(ctx, password)
		c = createCluster(ctx, "settings", clusterOptions{
			servers: 1, workers: 1,
			editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
				spec.CloudConfig = &controlplanev1.CloudConfig{OpenStack: &controlplanev1.OpenStackCloudConfig{SecretName: "clouds", CloudName: "site"}}
			},
			editWorkers: func(spec *bootstrapv1.KThreesConfigSpec) {
				spec.AgentConfig.JoinTokenTTLSeconds = new(int32(60))
				spec.Registries = bootstrapv1.Registries{
					Mirrors: map[string]bootstrapv1.RegistryMirror{"images.invalid": {
						Endpoint: []string{"http://" + registry}, Rewrite: map[string]bootstrapv1.BoundedString{"^team/(.*)": "mirrored/$1"},
					}},
					Configs: map[string]bootstrapv1.RegistryConfig{registry: {AuthSecretName: "registry"}},
				}
			},
		})
		c.createSecret(ctx, "registry", map[string]string{"username": "puller", "password": password})
		c.createSecret(ctx, "clouds", clouds("first-secret"))
		c.waitUntilReady(ctx, 1, 1)
		worker = host(c.machines(ctx, Default, client.HasLabels{clusterv1.MachineDeploymentNameLabel})[0].Status.NodeRef.Name)
	})

	It("pulls an image through the mirror, with its credentials", func(ctx context.Context) {
		Expect(worker.sh(ctx, `curl --silent --output /dev/null --write-out '%{http_code}' "http://$1/v2/mirrored/sleeper/manifests/1"`, registry)).To(Equal("401"))
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "pulled"},
			Spec:       corev1.PodSpec{NodeName: string(worker), Containers: []corev1.Container{{Name: "sleeper", Image: "images.invalid/team/sleeper:1"}}},
		}
		workload := c.workload(ctx, Default)
		Eventually(ctx, func() error { return workload.Create(ctx, pod) }).Should(Succeed())
		Eventually(ctx, func() (*corev1.Pod, error) { return pod, workload.Get(ctx, client.ObjectKeyFromObject(pod), pod) }).Should(beReadyPod())
		Expect(workload.Delete(ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
	})

	It("delivers the cloud config, follows a rotated password, keeps the last good one, and rolls no Machine", func(ctx context.Context) {
		servers := c.serverNames(ctx, Default)
		target := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "cloud-config"}}
		delivered := func(g Gomega) string {
			g.Expect(c.workload(ctx, g).Get(ctx, client.ObjectKeyFromObject(target), target)).To(Succeed())
			return string(target.Data["cloud.conf"])
		}
		rotate := func(password string) {
			Expect(management.Update(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: "clouds"}, StringData: clouds(password)})).To(Succeed())
		}
		reason := func(g Gomega) string { return c.condition(ctx, g, controlplanev1.CloudConfigDeliveredCondition).Reason }

		Expect(delivered(Default)).To(ContainSubstring(`password = "first-secret"`))
		_, err := host(servers[0]).try(ctx, "grep -r first-secret /etc")
		Expect(err).To(MatchError(ContainSubstring("exit status 1")), "no cloud credential is in the user data")
		rotate("second-secret")
		Eventually(ctx, delivered).Should(ContainSubstring(`password = "second-secret"`))
		Eventually(ctx, reason).Should(Equal("Delivered"))
		rotate("")
		Eventually(ctx, reason).Should(Equal("SourceUnavailable"))
		Expect(delivered(Default)).To(ContainSubstring("second-secret"))

		By("leaving alone a Secret that is not ours")
		target.Labels = nil
		Expect(c.workload(ctx, Default).Update(ctx, target)).To(Succeed())
		rotate("third-secret")
		Eventually(ctx, reason).Should(Equal("SecretNotOurs"))
		Expect(delivered(Default)).To(ContainSubstring("second-secret"))
		c.waitFor(ctx, outcome{servers: 1, most: 1})
		Expect(c.serverNames(ctx, Default)).To(Equal(servers))
	})

	It("keeps a worker that restarts after its token has expired", func(ctx context.Context) {
		token := worker.sh(ctx, `sed -n 's/^token: "K10[0-9a-f]*::\(.*\)"/\1/p' /etc/rancher/k3s/config.yaml`)
		Expect(token).To(MatchRegexp(`^[a-z0-9]{6}\.[a-z0-9]{16}$`))
		Eventually(ctx, func() error {
			return c.workload(ctx, Default).Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + token[:6]}, &corev1.Secret{})
		}).Should(MatchError(ContainSubstring("not found")), "Kubernetes deletes a token that has expired")

		worker.sh(ctx, "systemctl stop k3s-agent")
		stopped := time.Now()
		worker.sh(ctx, "timeout 120 systemctl start k3s-agent")
		Eventually(ctx, func(g Gomega) time.Time {
			var lease coordinationv1.Lease
			g.Expect(c.workload(ctx, g).Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: string(worker)}, &lease)).To(Succeed())
			return lease.Spec.RenewTime.Time
		}).Should(BeTemporally(">", stopped))
		c.waitUntilReady(ctx, 1, 1)
	})
})

var _ = Describe("A MachinePool", Label("bootstrap", "pool"), func() {
	It("gets a Ready Node", func(ctx context.Context) {
		c := createCluster(ctx, "pool", clusterOptions{flavor: "machinepool", servers: 1, workers: 1})
		c.waitUntilReady(ctx, 1, 1)
		Expect(c.machines(ctx, Default, client.HasLabels{clusterv1.MachinePoolNameLabel})).To(HaveLen(1))
	})
})

var _ = Describe("Two servers on PostgreSQL", Label("bootstrap", "datastore"), func() {
	It("run without etcd, and one is replaced", func(ctx context.Context) {
		database := startHost(ctx, "postgres-"+rand.String(4), "postgresql")
		database.sh(ctx, `cd /etc/postgresql/*/main; echo "listen_addresses = '*'" >>postgresql.conf; echo 'host all k3s all scram-sha-256' >>pg_hba.conf
			systemctl restart 'postgresql@*'
			su postgres -c "psql -c \"create user k3s password 'secret'\" -c 'create database k3s owner k3s'"`)
		c := createCluster(ctx, "sql", clusterOptions{servers: 2, editControlPlane: func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.ServerConfig.Datastore = &bootstrapv1.Datastore{SecretName: "database"}
		}})
		c.createSecret(ctx, "database", map[string]string{"endpoint": "postgres://k3s:secret@" + database.address(ctx) + "/k3s?sslmode=disable"})
		c.waitUntilReady(ctx, 2, 0)
		kept := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kept"}}
		Expect(c.workload(ctx, Default).Create(ctx, kept)).To(Succeed())
		Expect(database.sh(ctx, `su postgres -c "psql -At k3s -c \"select count(*) from kine where name = '/registry/configmaps/default/kept'\""`)).To(Equal("1"))

		first := c.serverNames(ctx, Default)[0]
		c.deleteMachines(ctx, first)
		Eventually(ctx, func(g Gomega) []string { return c.serverNames(ctx, g) }).WithTimeout(longWait).ShouldNot(ContainElement(first))
		c.waitUntilReady(ctx, 2, 0)
		Eventually(ctx, func(g Gomega) string { return c.condition(ctx, g, controlplanev1.SettledCondition).Reason }).Should(Equal("Settled"))
		Expect(c.workload(ctx, Default).Get(ctx, client.ObjectKeyFromObject(kept), kept)).To(Succeed())
		Expect(c.controlPlane(ctx, Default).Status.Conditions).NotTo(ContainElement(HaveField("Type", ContainSubstring("Etcd"))))
	})
})
