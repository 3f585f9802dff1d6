package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
)

var flowSchema, priorityLevel = string(uuid.NewUUID()), string(uuid.NewUUID())

// revision is every site's. It rises as that of three idle servers does.
func revision() int64 { return time.Now().UnixMilli() / 250 % 100_000_000 }

// encoderFor encodes as a request asks.
func encoderFor(w http.ResponseWriter, r *http.Request) runtime.Encoder {
	mediaType := runtime.ContentTypeJSON
	if strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		mediaType = runtime.ContentTypeProtobuf
	}
	w.Header().Set("Content-Type", mediaType)
	codec, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	return scheme.Codecs.EncoderForVersion(codec.Serializer, groupVersions)
}

var groupVersions = schema.GroupVersions(scheme.Scheme.PrioritizedVersionsAllGroups())

// ServeHTTP answers what KThrees asks of a k3s server.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	// These are as long as a real API server's, since a site at rest gets little else.
	w.Header().Set("Audit-Id", string(uuid.NewUUID()))
	w.Header().Set("Cache-Control", "no-cache, private")
	w.Header().Set("X-Kubernetes-Pf-Flowschema-Uid", flowSchema)
	w.Header().Set("X-Kubernetes-Pf-Prioritylevel-Uid", priorityLevel)
	switch {
	case r.Method == http.MethodConnect:
		s.tunnel(w, r)
	case strings.HasSuffix(r.URL.Path, "/exec"):
		s.exec(w, r)
	case r.URL.Query().Get("watch") == "true":
		s.watch(w, r)
	case strings.HasSuffix(r.URL.Path, "/etcdsnapshotfiles"):
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = io.WriteString(w, strings.ReplaceAll(snapshotFiles, "SITE", s.name))
	default:
		body, _ := io.ReadAll(r.Body)
		sent, _ := runtime.Decode(scheme.Codecs.UniversalDeserializer(), body)
		if object := s.answer(r, sent); object == nil {
			http.NotFound(w, r)
		} else {
			_ = encoderFor(w, r).Encode(object, w)
		}
	}
}

// answer gives a copy of the object that a request is for, or nil.
func (s *site) answer(r *http.Request, sent runtime.Object) runtime.Object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	directory, name := path.Split(r.URL.Path)
	switch sent := sent.(type) {
	case *corev1.Secret:
		s.s3Secret = sent
		return sent.DeepCopy()
	case *corev1.Pod:
		sent.Status.Phase = corev1.PodRunning
		s.pod = sent
		return sent.DeepCopy()
	}
	switch {
	case name == "nodes":
		list := &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: fmt.Sprint(revision())}}
		for _, h := range s.hostsThat(func(h *host) bool { return h.server || !r.URL.Query().Has("labelSelector") }) {
			list.Items = append(list.Items, h.node)
		}
		return list
	case name == "leases" && r.URL.Query().Has("fieldSelector"):
		return apiServerLeases(0)
	case name == "leases":
		return apiServerLeases(len(s.hostsThat(isServer)))
	case name == "daemonsets":
		return &appsv1.DaemonSetList{}
	case path.Base(directory) == "nodes" && s.hostNamed(name) != nil:
		if s.hostNamed(name).server {
			s.note(serverReached)
		}
		return new(s.hostNamed(name).node)
	case path.Base(directory) == "secrets" && s.s3Secret != nil:
		return s.s3Secret.DeepCopy()
	case path.Base(directory) == "pods" && s.pod != nil:
		pod := s.pod.DeepCopy()
		if r.Method == http.MethodDelete {
			s.pod = nil
		}
		return pod
	}
	return nil
}

// tunnel leads to a member of etcd by its address, or to a kubelet by its Node's name.
func (s *site) tunnel(w http.ResponseWriter, r *http.Request) {
	name, _, _ := net.SplitHostPort(r.Host)
	s.mutex.Lock()
	cas, isKubelet := s.authorities, s.hostNamed(name) != nil
	members := s.hostsThat(func(h *host) bool { return h.isMember && (name == addressOf(h.id) || name == "127.0.0.1") })
	s.mutex.Unlock()
	if !isKubelet && len(members) == 0 {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	if !isKubelet {
		s.etcd <- hostConn{tls.Server(conn, cas.etcd), members[0]}
		return
	}
	defer conn.Close()
	if config, err := serving(cas.Server, cas.Client, name); err == nil {
		_ = tls.Server(conn, config).Handshake() // The caller shows no certificate, and wants only to see ours.
	}
}

// watch has an event only for the API servers' endpoints, once a server has come or gone.
func (s *site) watch(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_ = http.NewResponseController(w).Flush()
	if seconds, err := strconv.Atoi(r.URL.Query().Get("timeoutSeconds")); err == nil {
		_ = sleep(r.Context(), time.Duration(seconds)*time.Second)
		return
	}
	var changed <-chan struct{}
	if strings.HasSuffix(r.URL.Path, "/endpointslices") {
		s.mutex.Lock()
		changed, s.watched = s.serversChanged, time.Now()
		s.mutex.Unlock()
	}
	select {
	case <-changed:
		_, _ = io.WriteString(w, `{"type":"MODIFIED","object":{}}`)
	case <-r.Context().Done():
	}
}
