// Package samples takes every sample through the real clusterctl and our plugin, as a user would.
// It boots nothing.
package samples

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	external = "cloud-provider=external"
	// credential is part of every cloud credential.
	credential = "never-in-user-data"
	// patience only bounds a failure.
	patience = time.Minute
)

// flavor is what a sample must come to.
type flavor struct {
	kubeletArgs []string
	// ownController is k3s's cloud controller, and cloudBalancers means that ServiceLB is off.
	ownController, cloudBalancers bool
	// deploys has the kinds of workload in the servers' manifests and the ClusterResourceSets.
	deploys []string
	// everyNode is text in each role's user data.
	everyNode []string
	// credentials is true if the file holds a cloud's.
	credentials bool
	// standIn is a Secret that the user creates.
	standIn   string
	registry  string
	maxBytes  int
	noJinja   bool
	noWorkers bool
}

var (
	docker         = flavor{kubeletArgs: []string{external}}
	chart, kubeVIP = []string{"HelmChart"}, []string{"DaemonSet"}
	both           = slices.Concat(chart, kubeVIP)

	flavors = map[string]flavor{
		"docker": docker, "docker-ha": docker, "docker-machinepool": docker, "docker-clusterclass": docker,
		"docker-linked": docker, "docker-sqlite": {kubeletArgs: []string{external}, credentials: true, noWorkers: true},
		"kubevirt": {},
		"air-gapped": {kubeletArgs: []string{external}, standIn: "registry-credentials", registry: "registry.example:5000",
			everyNode: []string{"INSTALL_K3S_SKIP_DOWNLOAD", "https://registry.example:5000", "stand-in-password", "disable-default-registry-endpoint"}},
		"aws":       {kubeletArgs: []string{external}, cloudBalancers: true, deploys: chart, maxBytes: 16 << 10, everyNode: []string{"ds.meta_data.local_hostname"}},
		"azure":     {kubeletArgs: []string{external}, cloudBalancers: true, deploys: chart, credentials: true},
		"hetzner":   {kubeletArgs: []string{external}, cloudBalancers: true, deploys: chart, credentials: true, maxBytes: 32 << 10},
		"openstack": {kubeletArgs: []string{external, "provider-id=openstack:///{{ instance_id }}"}, cloudBalancers: true, deploys: chart, credentials: true},
		"vsphere":   {kubeletArgs: []string{external}, deploys: both, credentials: true},
		"nutanix":   {kubeletArgs: []string{external}, deploys: both, credentials: true, noJinja: true},
		"proxmox":   {kubeletArgs: []string{external, "provider-id=proxmox://{{ ds.meta_data.instance_id }}"}, ownController: true, deploys: kubeVIP},
		"metal3":    {deploys: kubeVIP, everyNode: []string{"metal3.io/uuid="}},
	}

	// values has the required variables for which a word will not do.
	values = map[string]string{
		"KUBERNETES_VERSION":            "v1.35.1+k3s1",
		"CONTROL_PLANE_ENDPOINT_IP":     "192.0.2.10",
		"SSH_AUTHORIZED_KEY":            "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA test",
		"REGISTRY_HOST":                 "registry.example:5000",
		"HCLOUD_REGION":                 "fsn1",
		"METAL3_IMAGE_URL":              "https://images.example/disk.qcow2",
		"OPENSTACK_EXTERNAL_NETWORK_ID": "00000000-0000-4000-8000-000000000000",
		"PROXMOX_TEMPLATE_ID":           "100",
		"AZURE_CLIENT_SECRET":           credential,
		"S3_SECRET_KEY":                 credential,
		"HCLOUD_TOKEN":                  credential,
		"NUTANIX_PASSWORD":              credential,
		"VSPHERE_PASSWORD":              `"'#: \` + credential,
		"OPENSTACK_CLOUD_YAML_B64":      base64.StdEncoding.EncodeToString([]byte("clouds: {example: {auth: {password: " + credential + "}}}")),
	}

	variableLine = regexp.MustCompile(`(?m)^  - (\w+)`)
	base64Run    = regexp.MustCompile(`[A-Za-z0-9+/]{24,}={0,2}`)
)

func TestSamples(t *testing.T) {
	g := NewWithT(t)
	clusterctl := os.Getenv("KTHREES_CLUSTERCTL")
	g.Expect(clusterctl).NotTo(BeEmpty(), "KTHREES_CLUSTERCTL must be the path of clusterctl; make test sets it")
	home := t.TempDir()
	plugin := filepath.Join(home, "clusterctl-k3s")
	run(g, os.Environ(), "", "go", "build", "-o", plugin, "../../cmd/clusterctl-k3s")

	schemas := startProviderSchemas(t)

	paths, err := filepath.Glob("../../samples/*")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(paths).To(HaveLen(len(flavors)), "each sample needs a row in flavors, and each row a sample")
	for _, path := range paths {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "cluster-template-"), ".yaml")
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(flavors).To(HaveKey(name))
			want := flavors[name]
			file := generate(g, clusterctl, home, path)
			g.Expect(strings.Contains(decoded(file), credential)).To(Equal(want.credentials), "whether the file holds a credential")
			if want.standIn != "" {
				file += "\n---\napiVersion: v1\nkind: Secret\nmetadata: {namespace: site, name: " + want.standIn + "}\nstringData: {username: u, password: stand-in-password}\n"
			}
			g.Expect(run(g, nil, file, plugin, "validate", "-f", "-")).To(MatchRegexp(`^Valid: \d+ KThrees objects?, with 0 warnings\.\n$`))
			objects := parse(g, file)
			checkReferences(g, objects)
			checkManifests(g, objects, want)
			if schemas != nil {
				schemas.check(t.Context(), g, objects)
			}
			for _, role := range []string{"init", "server", "agent"} {
				if role == "agent" && want.noWorkers {
					continue
				}
				t.Run(role, func(t *testing.T) {
					g := NewWithT(t)
					checkUserData(g, run(g, nil, file, plugin, "render", "-f", "-", "--role", role), want)
					checkConfig(g, run(g, nil, file, plugin, "render", "-f", "-", "--role", role, "--show", "k3s-config"), role, want)
				})
			}
		})
	}
}

// generate checks the sample's header against its variables, and fills in the required ones. It has no kubeconfig.
func generate(g Gomega, clusterctl, home, path string) string {
	env := []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home, "CLUSTERCTL_DISABLE_VERSIONCHECK=true"}
	args := []string{"generate", "cluster", "demo", "--from", path, "--target-namespace", "site"}
	source, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	header := regexp.MustCompile(`^(#.*\n)*`).FindString(string(source))
	listed := run(g, env, "", clusterctl, append(args, "--list-variables")...)
	g.Expect(listed).To(ContainSubstring("CLUSTER_NAME"))
	for _, match := range variableLine.FindAllStringSubmatch(listed, -1) {
		g.Expect(header).To(MatchRegexp(`\b%s\b`, match[1]))
	}
	required, _, _ := strings.Cut(listed, "Optional Variables")
	for _, match := range variableLine.FindAllStringSubmatch(required, -1) {
		env = append(env, match[1]+"="+cmp.Or(values[match[1]], "example"))
	}
	return run(g, env, "", clusterctl, append(args, "--control-plane-machine-count", "3", "--worker-machine-count", "2")...)
}

// impliedKinds has the references that give a name alone, by the field that holds the name or its parent.
var impliedKinds = map[string]string{
	"clusterName": "Cluster", "classRef": "ClusterClass", "secretName": "Secret", "authSecretName": "Secret", "tlsSecretName": "Secret",
	"secret": "Secret", "identityRef": "Secret", "clientSecret": "Secret", "hetznerSecretRef": "Secret",
}

func checkReferences(g Gomega, objects []unstructured.Unstructured) {
	var held, named []string
	for _, object := range objects {
		held = append(held, object.GetKind()+"/"+object.GetName())
		if group := object.GroupVersionKind().Group; strings.HasSuffix(group, "cluster.x-k8s.io") && !strings.HasPrefix(group, "infrastructure.") {
			g.Expect(object.GetAPIVersion()).To(HaveSuffix("/v1beta2"))
		}
		walk("spec", object.Object["spec"], func(field string, value any) {
			kind, name := impliedKinds[field], text(value)
			if reference, ok := value.(map[string]any); ok {
				kind, name = cmp.Or(text(reference["kind"]), kind), text(reference["name"])
			}
			if kind != "" && name != "" {
				named = append(named, kind+"/"+name)
			}
		})
	}
	// These kinds need nothing to name them.
	loose := regexp.MustCompile(`^(Cluster|ClusterResourceSet|MachineDeployment|MachinePool|MachineHealthCheck)/`)
	for _, reference := range named {
		g.Expect(held).To(ContainElement(reference))
	}
	for _, object := range slices.DeleteFunc(held, loose.MatchString) {
		g.Expect(named).To(ContainElement(object), "nothing uses it")
	}
}

func checkManifests(g Gomega, objects []unstructured.Unstructured, want flavor) {
	var deployed []string
	var clusterLabels map[string]string
	check := func(manifests string, inUserData bool) {
		for _, manifest := range parse(g, manifests) {
			spec, _ := manifest.Object["spec"].(map[string]any)
			switch manifest.GetKind() {
			case "HelmChart":
				g.Expect(inUserData).To(BeFalse(), "a new chart would replace the servers")
				g.Expect(spec).To(HaveKeyWithValue("bootstrap", true))
				g.Expect(yaml.UnmarshalStrict([]byte(text(spec["valuesContent"])), new(map[string]any))).To(Succeed())
			case "DaemonSet":
				g.Expect(inUserData).To(BeTrue(), "nothing reaches the cluster before its endpoint is up")
				g.Expect(manifests).To(ContainSubstring(values["CONTROL_PLANE_ENDPOINT_IP"]))
			default:
				continue
			}
			deployed = append(deployed, manifest.GetKind())
			g.Expect(yaml.Marshal(spec)).To(ContainSubstring(`node-role.kubernetes.io/control-plane: "true"`))
		}
	}
	for _, object := range objects {
		switch object.GetKind() {
		case "Cluster":
			clusterLabels = object.GetLabels()
		case "ClusterResourceSet":
			selector, _, err := unstructured.NestedStringMap(object.Object, "spec", "clusterSelector", "matchLabels")
			g.Expect(selector, err).To(And(Not(BeEmpty()), Equal(clusterLabels)))
			g.Expect(object.Object["spec"]).To(HaveKeyWithValue("strategy", "Reconcile"))
		case "ConfigMap":
			manifests, _, _ := unstructured.NestedString(object.Object, "data", "cloud-controller.yaml")
			check(manifests, false)
		}
		walk("spec", object.Object["spec"], func(_ string, value any) {
			if file, _ := value.(map[string]any); strings.HasPrefix(text(file["path"]), "/var/lib/rancher/k3s/server/manifests/") {
				check(text(file["content"]), true)
			}
		})
	}
	g.Expect(deployed).To(ConsistOf(want.deploys))
}

func checkUserData(g Gomega, data string, want flavor) {
	if want.maxBytes > 0 {
		g.Expect(len(data)).To(BeNumerically("<", want.maxBytes))
	}
	if want.noJinja {
		g.Expect(data).NotTo(MatchRegexp(`\{[{%#]`))
	}
	data = decoded(data)
	g.Expect(data).To(ContainSubstring("/etc/rancher/k3s/config.yaml"))
	g.Expect(data).NotTo(ContainSubstring(credential))
	for _, part := range want.everyNode {
		g.Expect(data).To(ContainSubstring(part))
	}
}

func checkConfig(g Gomega, rendered, role string, want flavor) {
	var config struct {
		KubeletArgs  []string `json:"kubelet-arg"`
		Disabled     []string `json:"disable"`
		NoController bool     `json:"disable-cloud-controller"`
		Registry     string   `json:"system-default-registry"`
	}
	g.Expect(yaml.Unmarshal([]byte(rendered), &config)).To(Succeed(), rendered)
	g.Expect(config.KubeletArgs).To(ConsistOf(want.kubeletArgs))
	if role != "agent" {
		g.Expect(config.Registry).To(Equal(want.registry))
		g.Expect(config.NoController).To(Equal(!want.ownController), "disable-cloud-controller")
		g.Expect(slices.Contains(config.Disabled, "servicelb")).To(Equal(want.cloudBalancers), "whether servicelb is disabled")
	}
}

// run gives a program's output, and takes anything on standard error for a failure.
func run(g Gomega, env []string, input, program string, args ...string) string {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Env, command.Stdin, command.Stderr = env, strings.NewReader(input), &stderr
	output, err := command.Output()
	g.Expect(err).NotTo(HaveOccurred(), "%s: %s%s", command, output, &stderr)
	if program != "go" {
		g.Expect(stderr.String()).To(BeEmpty(), "%s", command)
	}
	return string(output)
}

// decoded gives the data unzipped, followed by whatever it holds in base64.
func decoded(data string) string {
	if _, body, isMIME := strings.Cut(data, "Content-Transfer-Encoding: base64\n\n"); isMIME {
		data = strings.ReplaceAll(body, "\n", "")
	}
	if reader, err := gzip.NewReader(strings.NewReader(data)); err == nil {
		plain, _ := io.ReadAll(reader)
		data = string(plain)
	}
	for _, encoded := range base64Run.FindAllString(data, -1) {
		if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			data += decoded(string(plain))
		}
	}
	return data
}

func parse(g Gomega, documents string) (objects []unstructured.Unstructured) {
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(documents)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		g.Expect(err).NotTo(HaveOccurred())
		objects = append(objects, object)
	}
}

// walk visits a value and everything in it, each with the name of the field that holds it.
func walk(field string, value any, visit func(field string, value any)) {
	visit(field, value)
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(key, value[key], visit)
		}
	case []any:
		for _, item := range value {
			walk(field, item, visit)
		}
	}
}

func text(value any) string {
	s, _ := value.(string)
	return s
}
