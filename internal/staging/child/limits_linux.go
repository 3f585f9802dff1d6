package child

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// limitProcess has the kernel end this process when it exceeds either limit.
func limitProcess(memory uint64, cpu time.Duration) error {
	// If the host runs out of memory, the check should go and the manager stay. A sandbox may not allow this.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	return errors.Join(lowerLimit(syscall.RLIMIT_DATA, memory), lowerLimit(syscall.RLIMIT_CPU, uint64(cpu.Seconds())))
}

func lowerLimit(resource int, to uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return err
	}
	to = min(to, limit.Max)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: to, Max: to})
}
