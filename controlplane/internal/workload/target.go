// Package workload talks to a workload cluster's API server and etcd, through its control-plane endpoint alone.
package workload

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/proxydial"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	// stepTimeout bounds one question, over all its attempts.
	stepTimeout = 6 * time.Second
	// hedgeDelay is how long an attempt has before the next starts beside it.
	hedgeDelay = 750 * time.Millisecond
	// slowness multiplies both for a cluster behind a proxy or a link, where a question takes up to ten round trips of a bad line.
	slowness = 3
	// attempts lets a balancer's rotation get past the servers that a healthy cluster can have down.
	attempts = 4
)

// Target is how to reach one cluster.
type Target struct {
	// Admin is the administrator's kubeconfig.
	Admin *rest.Config
	// EtcdCA is nil when the management cluster does not have it.
	EtcdCA *credentials.Authority
	// ServerPassword opens the fallback's member list.
	ServerPassword string
	// EarlierPassword is what servers accept until they have restarted for a rotation, or empty.
	EarlierPassword string
	// Nodes and Addresses are those of the Machines.
	Nodes     []string
	Addresses []string
	Datastore k3sconfig.DatastoreKind
	// InnerAPI is where the only server of a cluster on SQLite runs its API server, or empty.
	InnerAPI string
	// HasMachines is true if any server Machine exists.
	HasMachines bool
	// WantsAllNodes is true while some Machine waits for a usable Node, and during a restore.
	WantsAllNodes bool
	// WantsEndpointPods is true while our hook holds a deleted server.
	WantsEndpointPods bool
	// WantsSecrets names the Secrets in kube-system to look at, and WantsEtcdProxy asks for an older provider's DaemonSet.
	WantsSecrets   []string
	WantsEtcdProxy bool

	// AskSite is nil unless the cluster is reached over its link. It is called if the API server does not answer.
	AskSite func(context.Context) *probe.Site

	// The Prober adds the rest.
	hindsight
	connections *connections
}

// hindsight is what earlier probes and the watcher have found.
type hindsight struct {
	egress egress
	// voters were healthy, and could be asked at their addresses. The leader is first, since it is the last to be removed or restarted.
	voters []plan.Member
	// setup is how long a connection took to open, which is two round trips.
	setup time.Duration
	// stalledLeases is the version at which the API servers' Leases have stopped, or empty.
	stalledLeases string
	// newAddresses gives, by member, where else to look for it.
	newAddresses map[uint64][]string
	// sameSnapshots is an earlier probe whose list of snapshots still holds, or nil. That list is the largest answer of all.
	sameSnapshots *findings
}

// allow gives the time for something that takes this long on a short, direct route.
func (t Target) allow(direct time.Duration) time.Duration {
	if t.Admin.Proxy != nil {
		return slowness * direct
	}
	setup := t.setup
	if t.connections != nil {
		setup = max(setup, time.Duration(t.connections.setup.Load()))
	}
	// A question takes up to three times as long as a connection's setup. Asking again sooner only doubles a distant site's traffic.
	return time.Duration(float64(direct) * min(max(1, 4*setup.Seconds()/hedgeDelay.Seconds()), slowness))
}

// begin starts a question, and gives the function that waits for its answer.
func begin[T any](ask func() (T, error)) func() (T, error) {
	var (
		answer T
		err    error
	)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		answer, err = ask()
	}()
	return func() (T, error) {
		<-answered
		return answer, err
	}
}

// firstAnswer asks several times, each on a connection of its own, and gives the first success or every error.
// A removed or cut-off server can stay behind the endpoint, where it hangs or answers with errors.
func firstAnswer[T any](ctx context.Context, t Target, count int, ask func(ctx context.Context, attempt int) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, t.allow(stepTimeout))
	defer cancel()
	type outcome struct {
		answer T
		err    error
	}
	outcomes := make(chan outcome, count)
	var errs []error
	var latest time.Time
	for started := 0; len(errs) < count; {
		// The pause is worked out anew, since the attempt itself may have shown how distant the cluster is.
		if started < count && time.Since(latest) >= t.allow(hedgeDelay) {
			go func(attempt int) {
				answer, err := ask(ctx, attempt)
				outcomes <- outcome{answer, err}
			}(started)
			started, latest = started+1, time.Now()
		}
		var hedge <-chan time.Time
		if started < count {
			hedge = time.After(t.allow(hedgeDelay) - time.Since(latest))
		}
		select {
		case o := <-outcomes:
			if o.err == nil {
				return o.answer, nil
			}
			errs, latest = append(errs, o.err), time.Time{}
		case <-hedge:
		}
	}
	var none T
	return none, errors.Join(errs...)
}

// withHTTP lends a client that has a connection of its own.
func withHTTP[T any](t Target, config *tls.Config, use func(*http.Client) (T, error)) (T, error) {
	transport := &http.Transport{Proxy: proxydial.OrEnvironment(t.Admin.Proxy), TLSClientConfig: config}
	defer transport.CloseIdleConnections()
	return use(&http.Client{Transport: transport})
}

func refusesCredentials(err error) bool {
	return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err)
}

// cause names a failure in words that stay the same from probe to probe, so that a lasting fault writes one status.
func cause(err error) string {
	var (
		verification *tls.CertificateVerificationError
		dns          *net.DNSError
	)
	switch {
	case errors.As(err, &verification):
		return "its certificate does not fit the CA or the endpoint's name"
	case errors.As(err, &dns):
		return "its name does not resolve"
	case refusesCredentials(err):
		return "it refuses the kubeconfig's credentials"
	}
	return "no server behind it is up, or the network blocks it"
}
