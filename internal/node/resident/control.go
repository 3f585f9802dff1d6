package resident

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// runLimit ends a command whose caller has long gone. Until then it runs on, as the check of a large snapshot must.
const runLimit = time.Hour

// handler is reached only by a caller that has shown the manager's key for this Machine.
func (r *resident) handler() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, node.Installation) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			r.note(func(s *link.State) { s.Reached = true })
			if sum := request.PathValue("sum"); sum != "" && !nodeplan.IsSHA256(sum) {
				http.Error(w, "a file must be named by its SHA-256", http.StatusBadRequest)
			} else if err := serve(w, request, r.installation()); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	var reporter node.Reporter
	var reporting sync.Mutex
	handle("GET "+link.ReportPath, func(w http.ResponseWriter, request *http.Request, host node.Installation) error {
		reporting.Lock()
		defer reporting.Unlock()
		ctx, cancel := context.WithTimeout(request.Context(), 2*readyTimeout)
		defer cancel()
		return json.NewEncoder(w).Encode(reporter.Report(ctx, host, time.Now()))
	})
	handle("GET "+link.FactsPath, func(w http.ResponseWriter, _ *http.Request, host node.Installation) error {
		return json.NewEncoder(w).Encode(link.Facts{Architecture: runtime.GOARCH, DataDir: host.DataDir})
	})
	handle("GET "+link.EndpointPath, func(_ http.ResponseWriter, request *http.Request, host node.Installation) error {
		return host.ReachCluster(request.Context(), request.FormValue("url"))
	})
	// Another process reads the logs, so that this one stays small.
	handle("GET "+link.LogsPath, func(w http.ResponseWriter, request *http.Request, _ node.Installation) error {
		return run(w, nil, r.program, "logs", request.FormValue("lines"))
	})
	handle("POST "+link.RunPath, func(w http.ResponseWriter, request *http.Request, host node.Installation) error {
		return run(w, request.Body, nodeplan.ProgramPath(host.DataDir), request.URL.Query()["arg"]...)
	})
	handle("GET "+link.IncomingPath+"{sum}", func(w http.ResponseWriter, request *http.Request, host node.Installation) error {
		return json.NewEncoder(w).Encode(host.Received(request.PathValue("sum")))
	})
	handle("PUT "+link.IncomingPath+"{sum}", func(_ http.ResponseWriter, request *http.Request, host node.Installation) error {
		offset, err := strconv.ParseUint(request.URL.Query().Get("offset"), 10, 63)
		if err != nil {
			return err
		}
		return host.Receive(request.PathValue("sum"), int64(offset), request.Body)
	})
	handle("GET "+link.InstalledPath+"{sum}", func(w http.ResponseWriter, request *http.Request, host node.Installation) error {
		if sum := request.PathValue("sum"); sum == r.programSum && !host.HasProgram(sum) {
			if err := r.installSelf(host); err != nil {
				return err
			}
		}
		return json.NewEncoder(w).Encode(host.HasProgram(request.PathValue("sum")))
	})
	handle("PUT "+link.InstalledPath+"{sum}", func(_ http.ResponseWriter, request *http.Request, host node.Installation) error {
		return host.InstallProgram(request.PathValue("sum"))
	})
	return mux
}

// installSelf spares the link a transfer of the program that the host has already.
func (r *resident) installSelf(host node.Installation) error {
	file, err := os.Open(r.program)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := host.Receive(r.programSum, 0, file); err != nil {
		return err
	}
	return host.InstallProgram(r.programSum)
}

func run(out io.Writer, stdin io.Reader, program string, arguments ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), runLimit)
	defer cancel()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, program, arguments...)
	// The boot's variables must not reach a plan's commands.
	command.Env, command.Stdin, command.Stderr, command.WaitDelay = []string{"PATH=" + os.Getenv("PATH")}, stdin, &stderr, time.Second
	output, err := command.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		first, _, _ := strings.Cut(stderr.String(), "\n")
		return errors.New(cmp.Or(first, err.Error()))
	}
	_, err = out.Write(output)
	return err
}
