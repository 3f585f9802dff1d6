// Package diagnostics serves a manager's metrics and profiles with the flags of every Cluster API provider.
// Cluster API's own helper links much of an API server into the program, which takes a quarter of a small manager's memory.
package diagnostics

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"strings"

	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/logs"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Options are the flags of the diagnostics endpoint, and those of TLS that it shares with the webhook server.
type Options struct {
	address      string
	insecure     bool
	minVersion   string
	cipherSuites []string
	curves       []int32
}

// AddFlags adds them.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.address, "diagnostics-address", ":8443", "The address of the metrics, of /debug/pprof and of /debug/flags/v, which sets the log level. 0 means none.")
	fs.BoolVar(&o.insecure, "insecure-diagnostics", false, "Serve the metrics by plain HTTP to anyone, and nothing else at --diagnostics-address.")
	fs.StringVar(&o.minVersion, "tls-min-version", "VersionTLS12", "The oldest TLS that the webhooks and the diagnostics accept: "+strings.Join(cliflag.TLSPossibleVersions(), ", ")+".")
	fs.StringSliceVar(&o.cipherSuites, "tls-cipher-suites", nil, "The cipher suites that they accept, by their IANA names. Empty means Go's defaults.")
	fs.Int32SliceVar(&o.curves, "tls-curve-preferences", nil, "The key exchanges that they accept, by their IANA numbers. Empty means Go's defaults.")
}

// TLS gives the settings for any of the manager's servers.
func (o *Options) TLS() ([]func(*tls.Config), error) {
	version, err := cliflag.TLSVersion(o.minVersion)
	if err != nil {
		return nil, fmt.Errorf("--tls-min-version: %w", err)
	}
	suites, err := cliflag.TLSCipherSuites(o.cipherSuites)
	if err != nil {
		return nil, fmt.Errorf("--tls-cipher-suites: %w", err)
	}
	curves, err := cliflag.TLSCurvePreferences(o.curves)
	if err != nil {
		return nil, fmt.Errorf("--tls-curve-preferences: %w", err)
	}
	return []func(*tls.Config){func(config *tls.Config) {
		config.MinVersion, config.CipherSuites, config.CurvePreferences = version, suites, curves
	}}, nil
}

// Server gives the endpoint's settings.
func (o *Options) Server(tlsOptions []func(*tls.Config)) server.Options {
	if o.insecure {
		return server.Options{BindAddress: o.address}
	}
	handlers := map[string]http.Handler{"/debug/flags/v": http.HandlerFunc(setLogLevel)}
	for name, serve := range map[string]http.HandlerFunc{"": pprof.Index, "cmdline": pprof.Cmdline, "profile": pprof.Profile, "symbol": pprof.Symbol, "trace": pprof.Trace} {
		handlers["/debug/pprof/"+name] = serve
	}
	return server.Options{BindAddress: o.address, SecureServing: true, TLSOpts: tlsOptions, FilterProvider: requireAccess, ExtraHandlers: handlers}
}

func setLogLevel(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPut {
		http.Error(w, "put a number here", http.StatusMethodNotAllowed)
		return
	}
	level, _ := io.ReadAll(io.LimitReader(r.Body, 16)) // What has arrived is checked next.
	outcome, err := logs.GlogSetter(string(level))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, outcome)
}
