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

// leftHost notes that it was left, and gives an error for that.
type leftHost struct {
	Host
	err  error
	left bool
}

func (h *leftHost) Leave(context.Context) error {
	h.left = true
	return h.err
}

func TestAWayThatAnEarlierJobMayHaveOpenedIsLeftToo(t *testing.T) {
	g, second := NewWithT(t), &leftHost{err: errors.New("the API is down")}
	g.Expect(Prefer(&leftHost{}, second).Leave(t.Context())).To(Succeed())
	g.Expect(second.left).To(BeTrue())
}

func TestACallOffWaitsForTheLink(t *testing.T) {
	host := &lateHost{}
	Session{Host: host, PlanID: "rejoin", Report: func(_, _ string) {}}.CallOff(t.Context())
	NewWithT(t).Expect(host.heard).To(Equal([]string{"discard rejoin"}))
}
