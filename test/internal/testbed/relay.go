package testbed

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Relay stands between a manager and the API server. It notes each request, can delay it, and can leave events out of the watches of custom resources.
type Relay struct {
	// Kubeconfig is the path of one that leads through the relay, with the provider's rights.
	Kubeconfig string

	server   *httptest.Server
	mutex    sync.Mutex
	losses   []*loss
	requests []string
	delay    atomic.Int64
}

type loss struct {
	resource, text string
	count, lost    int
}

// StartRelay starts one on the loopback address.
func (b *Bed) StartRelay(provider Provider) (*Relay, error) {
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(b.Dir, string(provider)+".kubeconfig"))
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	r := &Relay{Kubeconfig: filepath.Join(b.Dir, string(provider)+"-relayed.kubeconfig")}
	r.server = httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), ModifyResponse: r.filterWatch,
		Rewrite: func(request *httputil.ProxyRequest) {
			time.Sleep(time.Duration(r.delay.Load()))
			request.SetURL(target)
			request.Out.Header.Del("Accept-Encoding")
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.requests = append(r.requests, request.In.Method+" "+request.In.URL.Path)
		},
	})
	return r, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"relay": {Server: r.server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"relay": {Cluster: "relay"}}, CurrentContext: "relay",
	}, r.Kubeconfig)
}

// Stop waits for the watches to end, so stop the manager first.
func (r *Relay) Stop() { r.server.Close() }

// Delay holds back each later request for that long.
func (r *Relay) Delay(delay time.Duration) { r.delay.Store(int64(delay)) }

// Lose drops the next count events of a resource whose JSON holds text. The result tells how many it has dropped.
func (r *Relay) Lose(count int, resource, text string) (lost func() int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	added := &loss{resource: resource, text: text, count: count}
	r.losses = append(r.losses, added)
	return func() int {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return added.lost
	}
}

// Requests gives the method and path of each request so far whose path holds text.
func (r *Relay) Requests(text string) []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(r.requests), func(request string) bool { return !strings.Contains(request, text) })
}

func (r *Relay) filterWatch(response *http.Response) error {
	request, upstream := response.Request, response.Body
	if request.URL.Query().Get("watch") != "true" || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return nil
	}
	reader, writer := io.Pipe()
	response.Body = reader
	go func() {
		defer upstream.Close()
		for lines := bufio.NewReader(upstream); ; {
			event, err := lines.ReadBytes('\n')
			if !r.loses(path.Base(request.URL.Path), event) {
				_, _ = writer.Write(event) // If the manager has gone, the next read fails too.
			}
			if err != nil {
				writer.CloseWithError(err)
				return
			}
		}
	}()
	return nil
}

func (r *Relay) loses(resource string, event []byte) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, l := range r.losses {
		if l.lost < l.count && l.resource == resource && bytes.Contains(event, []byte(l.text)) {
			l.lost++
			return true
		}
	}
	return false
}
