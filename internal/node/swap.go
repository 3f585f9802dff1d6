package node

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// swap exchanges one file by renames within its directory, which need no free space. Which of its files exist tells how far it has got.
type swap struct {
	Target string `json:"target"`
	// New holds the new content until that is put in place. It is empty if the target is to be removed.
	New string `json:"new,omitempty"`
	// Old holds the old content until that is put back. It is empty if the target did not exist.
	Old string `json:"old,omitempty"`
	// Secret is true if the old content must not outlast the plan.
	Secret bool `json:"secret,omitempty"`
}

// newSwap picks hidden names with no extension, which k3s and kubelet ignore in the directories that they watch.
func newSwap(id string, index int, c change) swap {
	s := swap{Target: c.target, Secret: c.secret}
	stem := filepath.Join(filepath.Dir(c.target), fmt.Sprintf(".kthrees-%s-%d", id, index))
	if !c.remove {
		s.New = stem + "-new"
	}
	if durable.Exists(c.target) {
		s.Old = stem + "-old"
	}
	return s
}

func (n Node) prepareSwap(s swap, c change) error {
	if c.remove {
		return nil
	}
	if s.Old != "" {
		if err := durable.Link(s.Target, s.Old); err != nil {
			return err
		}
	}
	if c.artifact == nil {
		return durable.Create(s.New, bytes.NewReader(c.content), c.attributes)
	}
	if err := durable.Link(n.verified(*c.artifact), s.New); err != nil {
		return err
	}
	return errors.Join(c.attributes.Apply(s.New), durable.Sync(s.New))
}

// applied is true from apply until revert. For a target that did not exist it stays true.
func (s swap) applied() bool {
	return (s.New == "" || !durable.Exists(s.New)) && (s.Old == "" || durable.Exists(s.Old))
}

func (s swap) apply() error {
	switch {
	case s.applied():
		return nil
	case s.New == "":
		return durable.Rename(s.Target, s.Old)
	default:
		return durable.Rename(s.New, s.Target)
	}
}

func (s swap) revert() error {
	switch {
	case !s.applied():
		return nil
	case s.Old == "":
		return durable.Remove(s.Target)
	default:
		return durable.Rename(s.Old, s.Target)
	}
}

func (s swap) clean() error { return errors.Join(durable.Remove(s.New), durable.Remove(s.Old)) }
