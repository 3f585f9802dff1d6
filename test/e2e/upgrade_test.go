package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

var _ = Describe("A cluster that the last release made and restored", Label("upgrade"), Ordered, func() {
	const usedRequest = "before-upgrade"
	var (
		c                *cluster
		config, snapshot string
		machines         map[string]types.UID
		secrets          map[string]map[string][]byte
	)
	// expectUntouched needs a change of the spec before it, by which it knows that the new manager has looked.
	expectUntouched := func(ctx context.Context) {
		GinkgoHelper()
		c.waitFor(ctx, outcome{servers: 1, most: 1})
		Consistently(ctx, func(g Gomega) {
			g.Expect(c.machineUIDs(ctx)).To(Equal(machines))
			g.Expect(c.machines(ctx, g)).To(HaveEach(HaveField("DeletionTimestamp", BeNil())))
		}).WithTimeout(30 * time.Second).Should(Succeed())
	}
	restore := func(ctx context.Context, id string) {
		GinkgoHelper()
		old := c.serverNames(ctx, Default)
		c.askForRestore(ctx, id, snapshot)
		c.waitFor(ctx, outcome{servers: 1, most: 1, gone: old})
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Succeeded", id)
		c.waitUntilReady(ctx, 1, 1)
		c.expectNotes(ctx, "saved")
		c.writeNote(ctx, "later")
	}

	BeforeAll(func(ctx context.Context) {
		built := mustRun(ctx, lab.script, "last-release")
		release := filepath.Join(built, "release")
		second := useSecondCluster(ctx)
		for _, name := range []string{"bootstrap", "control-plane"} {
			mustRun(ctx, "docker", "cp", filepath.Join(built, "images", name+"-manager-"+runtime.GOARCH+".tar"), second.node+":/var/image.tar")
			mustRun(ctx, "docker", "exec", second.node, "ctr", "--namespace", "k8s.io", "images", "import", "/var/image.tar")
		}
		var repository string
		repository, config = copyRepository()
		copyRelease(release, repository)
		installProviders(ctx, config, versionOfRelease(release))
		expectManagersOf(ctx, release)

		// The working tree's sample may use fields that the release does not know.
		DeferCleanup(func(sample string) { lab.sample = sample }, lab.sample)
		lab.sample = filepath.Join(release, "samples", filepath.Base(lab.sample))
		s3 := startBucket(ctx)
		c = createCluster(ctx, "upgrade", clusterOptions{servers: 1, workers: 1, editControlPlane: withSnapshots})
		c.createSecret(ctx, "s3", s3.secretData())
		c.waitUntilReady(ctx, 1, 1)

		c.writeNote(ctx, "saved")
		snapshot = mustRun(ctx, filepath.Join(built, "clusterctl-k3s"), "snapshot", "save", c.name, "--namespace", c.name)
		c.writeNote(ctx, "lost")
		restore(ctx, usedRequest)
		machines, secrets = c.machineUIDs(ctx), c.dataOfSecrets(ctx)
		Expect(string(secrets[credentials.SecretName(c.name, credentials.BirthRecord)][credentials.ValueKey])).To(ContainSubstring(usedRequest))
	})

	It("keeps its Machines, its specs and its Secrets through clusterctl upgrade apply", Label("in-place"), func(ctx context.Context) {
		generations := func() string {
			return mustRun(ctx, "kubectl", "get", "--namespace", c.name, "kthreesconfigs,kthreesconfigtemplates,machinedeployments",
				"--output", "jsonpath={range .items[*]}{.metadata.name}={.metadata.generation} {end}")
		}
		before, generation := generations(), c.controlPlane(ctx, Default).Generation
		upgradeProviders(ctx, config)
		expectManagersOf(ctx, workingTreeRelease())

		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.MachineTemplate.ObjectMeta.Labels = map[string]string{"upgraded": "true"}
		})
		Eventually(ctx, func(g Gomega) any { return c.servers(ctx, g) }).Should(HaveEach(HaveField("Labels", HaveKey("upgraded"))))
		expectUntouched(ctx)
		c.waitUntilReady(ctx, 1, 1)
		c.awaitCondition(ctx, controlplanev1.RestoredCondition, "Succeeded", usedRequest)
		c.expectNotes(ctx, "saved", "later")
		Expect(generations()).To(Equal(before))
		Expect(c.controlPlane(ctx, Default).Generation).To(Equal(generation+1), "only the label was changed")
		c.expectSecretsToHold(ctx, secrets)
	})

	It("does not run the used request again when Git drops it and brings it back", func(ctx context.Context) {
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) { spec.Restore = nil })
		c.waitFor(ctx, outcome{servers: 1, most: 1})
		c.askForRestore(ctx, usedRequest, snapshot)
		expectUntouched(ctx)
		c.expectNotes(ctx, "saved", "later")
		c.expectSecretsToHold(ctx, secrets)
	})

	It("grows to three servers and shrinks again", func(ctx context.Context) {
		old := c.serverNames(ctx, Default)[0]
		c.scale(ctx, 3)
		c.waitFor(ctx, outcome{servers: 3, most: 3})
		Expect(c.serverNames(ctx, Default)).To(ContainElement(old))
		c.scale(ctx, 1)
		c.waitFor(ctx, outcome{servers: 1, most: 3})
		c.expectNotes(ctx, "saved", "later")
	})

	It("is restored from the snapshot that the last release took, and still knows the request before", func(ctx context.Context) {
		restore(ctx, "after-upgrade")
		machines = c.machineUIDs(ctx)
		c.askForRestore(ctx, usedRequest, snapshot)
		expectUntouched(ctx)
		c.expectNotes(ctx, "saved", "later")
	})

	It("takes a new worker", func(ctx context.Context) {
		mustRun(ctx, "kubectl", "scale", "--namespace", c.name, "machinedeployment", c.name+"-workers", "--replicas=2")
		c.waitUntilReady(ctx, 1, 2)
	})

	It("is updated in place, and its worker restarted", Label("in-place"), func(ctx context.Context) {
		c.expectUpdatedInPlace(ctx)
		c.expectNotes(ctx, "saved", "later")
	})
})

// expectManagersOf waits until the only managers are those of a release.
func expectManagersOf(ctx context.Context, release string) {
	GinkgoHelper()
	for _, namespace := range []string{bootstrapNamespace, controlPlaneNamespace} {
		Eventually(ctx, func() ([]string, error) {
			images, err := run(ctx, "kubectl", "get", "pods", "--namespace", namespace, "--output", "jsonpath={.items[*].spec.containers[*].image}")
			return strings.Fields(images), err
		}).Should(HaveEach(HaveSuffix(":" + versionOfRelease(release))))
	}
}

// dataOfSecrets gives the data of every Secret in the cluster's namespace, by name.
func (c *cluster) dataOfSecrets(ctx context.Context) map[string]map[string][]byte {
	GinkgoHelper()
	var list corev1.SecretList
	Expect(management.List(ctx, &list, client.InNamespace(c.name))).To(Succeed())
	data := map[string]map[string][]byte{}
	for _, secret := range list.Items {
		data[secret.Name] = secret.Data
	}
	return data
}

// expectSecretsToHold lets Secrets and keys be added, and fields in the birth record. A failure prints no value.
func (c *cluster) expectSecretsToHold(ctx context.Context, before map[string]map[string][]byte) {
	GinkgoHelper()
	now := c.dataOfSecrets(ctx)
	var lost []string
	for name, data := range before {
		for key, was := range data {
			switch is, found := now[name][key]; {
			case found && name == credentials.SecretName(c.name, credentials.BirthRecord) && key == credentials.ValueKey:
				var old, current any
				Expect(json.Unmarshal(was, &old)).To(Succeed())
				Expect(json.Unmarshal(is, &current)).To(Succeed())
				lost = append(lost, lostFields(name, old, current)...)
			case !found || !bytes.Equal(was, is):
				lost = append(lost, name+"/"+key)
			}
		}
	}
	Expect(lost).To(BeEmpty(), "these were removed or changed")
}

// lostFields gives the paths in a JSON value that a later one lacks or has changed.
func lostFields(path string, old, current any) (lost []string) {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := current.(map[string]any)
		for name, value := range old {
			lost = append(lost, lostFields(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := current.([]any)
		if len(items) != len(old) {
			return []string{path}
		}
		for i, value := range old {
			lost = append(lost, lostFields(fmt.Sprintf("%s[%d]", path, i), value, items[i])...)
		}
	default:
		if old != current {
			return []string{path}
		}
	}
	return lost
}
