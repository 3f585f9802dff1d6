package main

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// These give a workload cluster's objects, in about the sizes that k3s gives them.

var nodeInfo = corev1.NodeSystemInfo{
	MachineID: strings.Repeat("0", 32), SystemUUID: strings.Repeat("0", 36), BootID: strings.Repeat("0", 36), KernelVersion: "6.1.0-40-amd64",
	OSImage: "Debian GNU/Linux 12 (bookworm)", ContainerRuntimeVersion: "containerd://2.1.5-k3s1", KubeletVersion: version, OperatingSystem: "linux", Architecture: "amd64",
}

func providerID(machine string) string { return "bench://" + machine }
func memberName(node string) string    { return node + "-0a1b2c3d" }

func managedFields(entries, size int) (all []metav1.ManagedFieldsEntry) {
	for range entries {
		all = append(all, metav1.ManagedFieldsEntry{Manager: "k3s", FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:` + strings.Repeat("a", size) + `":{}}`)})
	}
	return all
}

var nodeFields, leaseFields = managedFields(5, 600), managedFields(1, 400)

var nodeImages = func() (images []corev1.ContainerImage) {
	for i := range 15 {
		image := fmt.Sprint("registry.example.com/team/image-", i)
		images = append(images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%x", image, sha256.Sum256([]byte(image))), image + ":v1"}})
	}
	return images
}()

func newNode(machine *clusterv1.Machine, address string, server bool) corev1.Node {
	name := machine.Name
	capacity := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("8Gi"), corev1.ResourcePods: resource.MustParse("110")}
	node := corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name}, ManagedFields: nodeFields,
			Annotations: map[string]string{"k3s.io/node-args": strings.Repeat(`"--flag","value",`, 50)},
		},
		Spec: corev1.NodeSpec{ProviderID: providerID(name)},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, NodeInfo: nodeInfo, Images: nodeImages, Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
		},
	}
	node.Status.NodeInfo.KubeletVersion = machine.Spec.Version
	kinds := []corev1.NodeConditionType{corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure}
	if server {
		node.Labels["node-role.kubernetes.io/control-plane"], node.Labels["node-role.kubernetes.io/etcd"] = "true", "true"
		node.Annotations["etcd.k3s.cattle.io/node-name"], kinds = memberName(name), append(kinds, "EtcdIsVoter")
	}
	for _, kind := range kinds {
		condition := corev1.NodeCondition{Type: kind, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now(), Reason: "KubeletSaysSo", Message: "the kubelet has reported this"}
		if strings.HasSuffix(string(kind), "Pressure") {
			condition.Status = corev1.ConditionFalse
		}
		node.Status.Conditions = append(node.Status.Conditions, condition)
	}
	return node
}

// apiServerLeases are renewed every ten seconds.
func apiServerLeases(servers int) *coordinationv1.LeaseList {
	list := &coordinationv1.LeaseList{ListMeta: metav1.ListMeta{ResourceVersion: fmt.Sprint(revision())}, Items: []coordinationv1.Lease{}}
	for range servers {
		list.Items = append(list.Items, coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Name: "apiserver-" + strings.Repeat("a", 26), ResourceVersion: fmt.Sprint(revision() / 40 * 40), ManagedFields: leaseFields,
		}})
	}
	return list
}

// snapshotFiles lists the five snapshots that each server keeps by default, on its disk and in S3. SITE stands for the cluster.
var snapshotFiles = func() string {
	var items []string
	for i := range 5 * servers {
		name := fmt.Sprint("etcd-snapshot-server-", i)
		for place, folder := range map[string]string{"local": "file:///var/lib/rancher/k3s/server/db/snapshots", "s3": "s3://" + bucket + "/" + namespace + "/SITE"} {
			items = append(items, fmt.Sprintf(`{"apiVersion":"k3s.cattle.io/v1","kind":"ETCDSnapshotFile","metadata":{"name":"%[4]s-%[1]s","managedFields":[{"manager":"k3s","fieldsV1":{"f:%[2]s":{}}}]},`+
				`"spec":{"snapshotName":%[1]q,"nodeName":"server","location":"%[5]s/%[1]s"},"status":{"creationTime":%[3]q,"readyToUse":true,"size":"5000000"}}`,
				name, strings.Repeat("a", 900), time.Now().Add(-time.Duration(i)*time.Hour).UTC().Format(time.RFC3339), place, folder))
		}
	}
	return `{"apiVersion":"k3s.cattle.io/v1","kind":"ETCDSnapshotFileList","metadata":{"resourceVersion":"1"},"items":[` + strings.Join(items, ",") + `]}`
}()
