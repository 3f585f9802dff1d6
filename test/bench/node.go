package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"k8s.io/streaming/pkg/httpstream/wsstream"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// These play kthrees-node, which every host has already, behind a Pod and behind a link.

// restartTime is how long a server takes to swap k3s and to be healthy again.
const restartTime = 20 * time.Second

// program stands for kthrees-node. Only its checksum matters.
var program = []byte("kthrees-node")

type upgrade struct {
	version string
	// ends is zero until it has begun.
	ends time.Time
}

// run answers a command of kthrees-node. Like the real one, it gives the status of a running plan only when that ends.
func (h *host) run(ctx context.Context, stdin io.Reader, command string) nodeplan.Result {
	var plan nodeplan.Plan
	isPlan := command == "stage" && json.NewDecoder(stdin).Decode(&plan) == nil && plan.K3s != nil
	h.mutex.Lock()
	switch {
	case isPlan:
		h.upgrade = upgrade{version: plan.K3s.To}
	case command == "start" && h.upgrade.ends.IsZero():
		h.upgrade.ends = time.Now().Add(restartTime)
	}
	running := h.upgrade
	h.mutex.Unlock()

	switch {
	case running.version == "":
		return nodeplan.Result{State: nodeplan.Refused, Message: "the benchmark's hosts take only upgrades"}
	case running.ends.IsZero():
		return nodeplan.Result{State: nodeplan.Staged}
	case command != "status" || sleep(ctx, time.Until(running.ends)) != nil:
		return nodeplan.Result{State: nodeplan.Running}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.node.Status.NodeInfo.KubeletVersion = running.version
	h.publish()
	return nodeplan.Result{State: nodeplan.Succeeded, Restarted: true}
}

// exec runs a command in the site's Pod: kthrees-node, or else the script that asks for its checksum.
func (s *site) exec(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	var h *host
	if s.pod != nil {
		h = s.hostNamed(s.pod.Spec.NodeName)
	}
	s.mutex.Unlock()
	if h == nil {
		http.NotFound(w, r)
		return
	}
	command := r.URL.Query()["command"]
	command = command[slices.Index(command, "--")+1:]
	answer := func(stdin io.Reader, stdout, status io.Writer) {
		if strings.HasSuffix(command[0], "/sh") {
			_, _ = io.WriteString(stdout, link.Sum(program))
		} else {
			_ = json.NewEncoder(stdout).Encode(h.run(r.Context(), stdin, command[1]))
		}
		_, _ = io.WriteString(status, `{"status": "Success"}`)
	}
	if wsstream.IsWebSocketRequest(r) {
		serveWebSocket(w, r, answer)
	} else {
		serveSPDY(w, r, answer)
	}
}

func serveWebSocket(w http.ResponseWriter, r *http.Request, answer func(stdin io.Reader, stdout, status io.Writer)) {
	conn := wsstream.NewConn(map[string]wsstream.ChannelProtocolConfig{remotecommand.StreamProtocolV5Name: {
		Binary: true, Channels: []wsstream.ChannelType{wsstream.ReadChannel, wsstream.WriteChannel, wsstream.WriteChannel, wsstream.WriteChannel},
	}})
	if _, channels, err := conn.Open(w, r); err == nil {
		defer conn.Close()
		answer(channels[remotecommand.StreamStdIn], channels[remotecommand.StreamStdOut], channels[remotecommand.StreamErr])
	}
}

func serveSPDY(w http.ResponseWriter, r *http.Request, answer func(stdin io.Reader, stdout, status io.Writer)) {
	if _, err := httpstream.Handshake(r, w, []string{remotecommand.StreamProtocolV4Name}); err != nil {
		return
	}
	opened := make(chan httpstream.Stream, 4)
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() { <-replied; opened <- stream }()
		return nil
	})
	if conn == nil {
		return
	}
	defer conn.Close()
	streams, expected := map[string]httpstream.Stream{}, 3
	if r.URL.Query().Has("stdin") {
		expected++
	}
	for len(streams) < expected {
		select {
		case stream := <-opened:
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		case <-conn.CloseChan():
			return
		}
	}
	answer(streams[corev1.StreamTypeStdin], streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeError])
	for _, stream := range streams {
		_ = stream.Close()
	}
	<-conn.CloseChan()
}

// control answers the manager over a host's link.
func (h *host) control(w http.ResponseWriter, r *http.Request) {
	answer := json.NewEncoder(w)
	switch r.URL.Path {
	case link.FactsPath:
		_ = answer.Encode(link.Facts{Architecture: nodeInfo.Architecture, DataDir: "/var/lib/rancher/k3s"})
	case link.ReportPath:
		_ = answer.Encode(link.Report{State: link.BootDone, Serves: true})
	case link.InstalledPath + link.Sum(program):
		_ = answer.Encode(true)
	case link.RunPath:
		_ = answer.Encode(h.run(r.Context(), r.Body, r.URL.Query().Get("arg")))
	default:
		http.NotFound(w, r)
	}
}
