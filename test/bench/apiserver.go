package main

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	restwatch "k8s.io/client-go/rest/watch"
)

var nodeInfo = corev1.NodeSystemInfo{
	MachineID: strings.Repeat("0", 32), SystemUUID: strings.Repeat("0", 36), BootID: strings.Repeat("0", 36), KernelVersion: "6.1.0-40-amd64",
	OSImage: "Debian GNU/Linux 12 (bookworm)", ContainerRuntimeVersion: "containerd://2.1.5-k3s1", KubeletVersion: version, OperatingSystem: "linux", Architecture: "amd64",
}

func providerID(machine string) string { return "bench://" + machine }

// newNode has about the size of a k3s server's.
func newNode(name, address string) corev1.Node {
	capacity := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("8Gi"), corev1.ResourcePods: resource.MustParse("110")}
	node := corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{"node-role.kubernetes.io/control-plane": "true", "node-role.kubernetes.io/etcd": "true", corev1.LabelHostname: name},
			Annotations: map[string]string{"etcd.k3s.cattle.io/node-name": name + "-0a1b2c3d", "k3s.io/node-args": strings.Repeat(`"--flag","value",`, 50)},
			ManagedFields: slices.Repeat([]metav1.ManagedFieldsEntry{{
				Manager: "k3s", FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:` + strings.Repeat("a", 600) + `":{}}`),
			}}, 5),
		},
		Spec: corev1.NodeSpec{ProviderID: providerID(name)},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, NodeInfo: nodeInfo, Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
		},
	}
	for _, kind := range []corev1.NodeConditionType{corev1.NodeReady, "EtcdIsVoter", corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		condition := corev1.NodeCondition{Type: kind, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now(), Reason: "KubeletSaysSo", Message: "the kubelet has reported this"}
		if strings.HasSuffix(string(kind), "Pressure") {
			condition.Status = corev1.ConditionFalse
		}
		node.Status.Conditions = append(node.Status.Conditions, condition)
	}
	for i := range 15 {
		image := fmt.Sprint("registry.example.com/team/image-", i)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%x", image, sha256.Sum256([]byte(image))), image + ":v1"}})
	}
	return node
}

// ServeHTTP answers what KThrees asks of a k3s server.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	s.mutex.Lock()
	list := corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: fmt.Sprint(s.revision)}, Items: slices.Clone(s.nodes)}
	s.mutex.Unlock()
	mediaType := runtime.ContentTypeJSON
	if strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		mediaType = runtime.ContentTypeProtobuf
	}
	codec, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	encoder := scheme.Codecs.EncoderForVersion(codec.Serializer, corev1.SchemeGroupVersion)
	w.Header().Set("Content-Type", mediaType)
	switch watches := r.URL.Query().Get("watch") == "true"; {
	case r.Method == http.MethodConnect:
		s.tunnel(w, r)
	case r.URL.Path == "/api/v1/nodes" && watches:
		stream := codec.StreamSerializer
		s.watchNodes(w, r, restwatch.NewEncoder(streaming.NewEncoder(stream.NewFrameWriter(w), stream.Serializer), encoder))
	case r.URL.Path == "/api/v1/nodes":
		_ = encoder.Encode(&list, w)
	case r.URL.Path == "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases":
		_ = scheme.Codecs.EncoderForVersion(codec.Serializer, coordinationv1.SchemeGroupVersion).Encode(apiServerLeases(), w)
	case r.URL.Path == snapshotsPath && watches:
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case r.URL.Path == snapshotsPath:
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = io.WriteString(w, snapshotFiles)
	default:
		http.NotFound(w, r)
	}
}

// apiServerLeases are renewed every ten seconds.
func apiServerLeases() *coordinationv1.LeaseList {
	lease := coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Name: "apiserver-" + strings.Repeat("a", 26), ResourceVersion: fmt.Sprint(time.Now().Unix() / 10),
		ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "k3s", FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:` + strings.Repeat("a", 400) + `":{}}`)}},
	}}
	return &coordinationv1.LeaseList{Items: slices.Repeat([]coordinationv1.Lease{lease}, servers)}
}

const snapshotsPath = "/apis/k3s.cattle.io/v1/etcdsnapshotfiles"

// snapshotFiles lists the five snapshots that each server keeps by default.
var snapshotFiles = func() string {
	var items []string
	for i := range 5 * servers {
		name := fmt.Sprint("etcd-snapshot-server-", i)
		items = append(items, fmt.Sprintf(`{"apiVersion":"k3s.cattle.io/v1","kind":"ETCDSnapshotFile","metadata":{"name":%[1]q,"managedFields":[{"manager":"k3s","fieldsV1":{"f:%[2]s":{}}}]},`+
			`"spec":{"snapshotName":%[1]q,"nodeName":"server","location":"file:///var/lib/rancher/k3s/server/db/snapshots/%[1]s"},"status":{"creationTime":%[3]q,"readyToUse":true,"size":"5000000"}}`,
			name, strings.Repeat("a", 900), time.Now().Add(-time.Duration(i)*time.Hour).UTC().Format(time.RFC3339)))
	}
	return `{"apiVersion":"k3s.cattle.io/v1","kind":"ETCDSnapshotFileList","metadata":{"resourceVersion":"1"},"items":[` + strings.Join(items, ",") + `]}`
}()

func (s *site) tunnel(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	host, _, _ := net.SplitHostPort(r.Host)
	m := member{site: s}
	for server := range servers {
		if host == addressOf(server) {
			m.server = server
		}
	}
	s.etcd.conns <- memberConn{tls.Server(conn, s.etcdTLS), m}
}

func (s *site) watchNodes(w http.ResponseWriter, r *http.Request, events *restwatch.Encoder) {
	changes := make(chan corev1.Node, servers)
	s.mutex.Lock()
	nodes, revision := slices.Clone(s.nodes), s.revision
	s.watchers, s.watched = append(s.watchers, changes), time.Now()
	s.mutex.Unlock()
	defer func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.watchers = slices.DeleteFunc(s.watchers, func(other chan corev1.Node) bool { return other == changes })
	}()
	send := func(node corev1.Node) { _ = events.Encode(&watch.Event{Type: watch.Modified, Object: &node}) }
	if r.URL.Query().Get("resourceVersion") != fmt.Sprint(revision) {
		for _, node := range nodes {
			send(node)
		}
	}
	for http.NewResponseController(w).Flush() == nil {
		select {
		case node := <-changes:
			send(node)
		case <-r.Context().Done():
			return
		}
	}
}
