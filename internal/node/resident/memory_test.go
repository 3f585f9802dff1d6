package resident_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/node/resident"
)

func TestTheLinkEndsAboveItsMemoryLimit(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	g.Expect(resident.WatchMemory(ctx, resident.MemoryLimit)).To(Succeed())
	backlog := make([]byte, resident.MemoryLimit)
	g.Expect(resident.WatchMemory(t.Context(), resident.MemoryLimit)).To(MatchError(ContainSubstring("128 MiB")))
	runtime.KeepAlive(backlog)
}
