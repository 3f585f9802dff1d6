package resident

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

// MemoryLimit is several times what the busiest link needs.
const MemoryLimit = 128 << 20

// WatchMemory gives an error once this process holds more than the limit, and nil when the context ends.
// remotedialer buffers without end for a gateway that ignores a request to pause, and k3s needs the host's memory more.
func WatchMemory(ctx context.Context, limit uint64) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		var used runtime.MemStats
		if runtime.ReadMemStats(&used); used.HeapInuse+used.StackInuse > limit {
			return fmt.Errorf("the link holds more than %d MiB, and starts anew", limit>>20)
		}
	}
}
