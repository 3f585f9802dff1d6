//go:build !linux

package child

import "time"

// limitProcess sets no limit outside Linux, where the manager runs only for development. The parent's timeout still holds.
func limitProcess(uint64, time.Duration) error { return nil }
