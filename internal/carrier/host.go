package carrier

import (
	"context"
	"errors"
	"io"
	"time"
)

// Host is a node's host, as a carrier reaches it. Files are named by their SHA-256.
type Host interface {
	// Open makes the way to the host, or finds that it is still there. It comes before the other methods, and again after a failure.
	Open(ctx context.Context) (HostFacts, error)
	// Run gives the output of kthrees-node. stdin may be nil.
	Run(ctx context.Context, stdin io.Reader, arguments ...string) ([]byte, error)
	// Received gives how much of a file has arrived, and Receive writes the rest from an offset on.
	Received(ctx context.Context, sha256 string) (int64, error)
	Receive(ctx context.Context, sha256 string, offset int64, content io.Reader) error
	// HasProgram reports whether this kthrees-node is installed.
	HasProgram(ctx context.Context, sha256 string) (bool, error)
	// InstallProgram installs a file that has arrived. It deletes a damaged one, and gives false.
	InstallProgram(ctx context.Context, sha256 string) (bool, error)
	// Leave removes what Open has made.
	Leave(ctx context.Context) error
}

// HostFacts is what must be known of a host before kthrees-node runs on it.
type HostFacts struct{ Architecture, DataDir string }

// Prefer gives a Host that takes the first way whenever that is open, and else the second.
func Prefer(first, second Host) Host {
	return &preferringHost{Host: first, first: first, second: second}
}

type preferringHost struct {
	// Host is the one that was opened last.
	Host
	first, second Host
	usedSecond    bool
}

func (h *preferringHost) Open(ctx context.Context) (HostFacts, error) {
	facts, firstErr := h.first.Open(ctx)
	if h.Host = h.first; firstErr == nil {
		return facts, nil
	}
	h.Host, h.usedSecond = h.second, true
	return h.second.Open(ctx)
}

// Leave only tries a way that it has not used: that may be closed, but an earlier job for the same plan may have opened it.
func (h *preferringHost) Leave(ctx context.Context) error {
	if h.usedSecond {
		return errors.Join(h.first.Leave(ctx), h.second.Leave(ctx))
	}
	trying, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = h.second.Leave(trying)
	return h.first.Leave(ctx)
}
