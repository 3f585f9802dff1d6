package pod

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// lifetimeSeconds ends a Pod that nobody has deleted. Longer work goes on in a new one.
	lifetimeSeconds = 3600
	defaultDataDir  = "/var/lib/rancher/k3s"
	container       = "carrier"
	appLabel        = "app.kubernetes.io/name"
	appName         = "kthrees-node"

	// In these, k3s notes on its Node what it was started with, config files included.
	argumentsAnnotation, environmentAnnotation = "k3s.io/node-args", "k3s.io/node-env"
)

// defaultPauseImages are those of k3s's releases, newest first.
var defaultPauseImages = []string{"rancher/mirrored-pause:3.10.2", "rancher/mirrored-pause:3.6"}

var (
	pauseImage = regexp.MustCompile(`(^|/)(mirrored-)?pause:[^@]+$`)
	// unpackedRelease is what k3s before v1.31 calls its K3S_DATA_DIR.
	unpackedRelease = regexp.MustCompile(`/data/[0-9a-f]{64}$`)
)

func podName(node string) string { return fmt.Sprintf("%s-%.5x", appName, sha256.Sum256([]byte(node))) }

// argument gives the last value of one of k3s's flags, or "".
func argument(node *corev1.Node, names ...string) (value string) {
	var arguments []string
	_ = json.Unmarshal([]byte(node.Annotations[argumentsAnnotation]), &arguments) // Without it, the defaults are tried.
	for i := 1; i < len(arguments); i++ {
		if slices.Contains(names, arguments[i-1]) {
			value = arguments[i]
		}
	}
	return value
}

func dataDirOf(node *corev1.Node) string {
	var environment map[string]string
	_ = json.Unmarshal([]byte(node.Annotations[environmentAnnotation]), &environment) // Most nodes have none.
	return path.Clean(cmp.Or(argument(node, "--data-dir", "-d"), unpackedRelease.ReplaceAllString(environment["K3S_DATA_DIR"], ""), defaultDataDir))
}

// imagesOf lists the names that a node's pause image may have, likeliest first. A Node lists only its 50 largest images.
func imagesOf(node *corev1.Node, systemRegistry string) (images []string) {
	if given := argument(node, "--pause-image"); given != "" {
		images = append(images, given, path.Join(systemRegistry, given))
	}
	for _, image := range node.Status.Images {
		for _, name := range image.Names {
			if pauseImage.MatchString(name) {
				images = append(images, name)
			}
		}
	}
	for _, name := range defaultPauseImages {
		images = append(images, path.Join(systemRegistry, name))
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(images, func(name string) bool {
		name = strings.TrimPrefix(name, "docker.io/")
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// programDirectories are where k3s may have unpacked its programs, among them a static nsenter.
// A release that was once unpacked in the default place is used from there, whatever the data directory.
func programDirectories(dataDir string) []string {
	return slices.Compact([]string{path.Join(dataDir, "data"), path.Join(defaultDataDir, "data")})
}

// newPod runs only the image's own entrypoint, which sleeps. All else arrives through exec, so its spec holds nothing of a plan.
func newPod(node, image, dataDir string) *corev1.Pod {
	var (
		volumes []corev1.Volume
		mounts  []corev1.VolumeMount
	)
	for i, directory := range programDirectories(dataDir) {
		name := fmt.Sprint("programs-", i)
		volumes = append(volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: directory, Type: new(corev1.HostPathDirectoryOrCreate)},
		}})
		// The link `current` is absolute, so the directory is mounted where the host has it.
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: directory, ReadOnly: true})
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: podName(node), Labels: map[string]string{
			appLabel: appName, clusterv1.PodDrainLabel: strings.ToLower(string(clusterv1.MachineDrainRuleDrainBehaviorSkip)),
		}},
		Spec: corev1.PodSpec{
			NodeName: node, HostPID: true, HostNetwork: true, DNSPolicy: corev1.DNSDefault,
			RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(lifetimeSeconds)), TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			// A node under disk or memory pressure admits no other Pod, and an update may be the cure.
			PriorityClassName: "system-node-critical",
			Tolerations:       []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{
				Name: container, Image: image, ImagePullPolicy: corev1.PullNever,
				SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0)), RunAsGroup: new(int64(0))},
				VolumeMounts:    mounts,
			}},
			Volumes: volumes,
		},
	}
}
