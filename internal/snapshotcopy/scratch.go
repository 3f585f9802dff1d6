package snapshotcopy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
)

const (
	// scratchLimit must stay below the size limit of the manager's scratch volume, or the kubelet evicts the manager.
	scratchLimit = 20 << 30
	// headroom covers what a database grows by when it is prepared. It also bounds the number of copies under way.
	headroom = 128 << 20
	// scratchPattern names our directories among others in the temporary one.
	scratchPattern = "kthrees-snapshot-*"
)

var scratch = newSpace(scratchLimit)

// space shares out bytes. Unlike a semaphore it keeps no queue, in which a large snapshot would hold up all small ones behind it.
type space struct {
	mutex sync.Mutex
	free  int64
	// freed is closed and replaced at each release.
	freed chan struct{}
}

func newSpace(size int64) *space { return &space{free: size, freed: make(chan struct{})} }

func (s *space) reserve(ctx context.Context, size int64) (release func(), _ error) {
	for {
		s.mutex.Lock()
		fits, freed := size <= s.free, s.freed
		if fits {
			s.free -= size
		}
		s.mutex.Unlock()
		if fits {
			return func() { s.release(size) }, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *space) release(size int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.free += size
	close(s.freed)
	s.freed = make(chan struct{})
}

// CleanScratch removes the files of every copy, including those under way.
func CleanScratch() error {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if ours, _ := filepath.Match(scratchPattern, entry.Name()); ours {
			err = errors.Join(err, os.RemoveAll(filepath.Join(os.TempDir(), entry.Name())))
		}
	}
	return err
}
