package carrier

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// lateHost does not answer at first.
type lateHost struct {
	Host
	opened bool
	heard  []string
}

func (h *lateHost) Open(context.Context) (_ HostFacts, err error) {
	if !h.opened {
		h.opened, err = true, errors.New("its link is down")
	}
	return HostFacts{}, err
}

func (h *lateHost) Run(_ context.Context, _ io.Reader, arguments ...string) ([]byte, error) {
	h.heard = append(h.heard, strings.Join(arguments, " "))
	return []byte("{}"), nil
}

func TestACallOffWaitsForTheLink(t *testing.T) {
	host := &lateHost{}
	Session{Host: host, PlanID: "rejoin", Report: func(_, _ string) {}}.CallOff(t.Context())
	NewWithT(t).Expect(host.heard).To(Equal([]string{"discard rejoin"}))
}
