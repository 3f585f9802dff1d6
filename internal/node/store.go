package node

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	historyLength = 20
	// The reserve is given up piece by piece, since whatever has filled the disk may take all that is set free.
	reserveSize  = 2 << 20
	reservePiece = 64 << 10
)

// history is what outlasts a plan.
type history struct {
	Results []record `json:"results,omitempty"`
	Voided  []voided `json:"voided,omitempty"`
	// Written has, for each path, the SHA-256 of what a plan last put there.
	Written map[string]string `json:"written,omitempty"`
}

type record struct {
	ID     string          `json:"id"`
	Result nodeplan.Result `json:"result"`
}

// voided says that attempts up to this one may not start the plan.
type voided struct {
	ID      string `json:"id"`
	Attempt int    `json:"attempt"`
}

func (h history) result(id string) (nodeplan.Result, bool) {
	if i := slices.IndexFunc(h.Results, func(r record) bool { return r.ID == id }); i >= 0 {
		return h.Results[i].Result, true
	}
	return nodeplan.Result{}, false
}

func (h history) isVoided(id string, attempt int) bool {
	return slices.ContainsFunc(h.Voided, func(v voided) bool { return v.ID == id && v.Attempt >= attempt })
}

func appendRecent[T any](list []T, item T) []T {
	return append(list[max(0, len(list)+1-historyLength):], item)
}

// load gives the zero value for a file that does not exist.
func load[T any](n Node, name string) (value T, err error) {
	content, err := os.ReadFile(n.own(name))
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	if err := json.Unmarshal(content, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", n.own(name), err)
	}
	return value, nil
}

func save[T any](n Node, name string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return n.write(name, content)
}

func (n Node) write(name string, content []byte) error {
	return n.withReserve(func() error { return durable.Replace(n.own(name), content, 0o600) })
}

// withReserve repeats a write that fails on a full disk, with space from the reserve.
func (n Node) withReserve(write func() error) error {
	for {
		err := write()
		if !errors.Is(err, syscall.ENOSPC) {
			return err
		}
		left := sizeOf(n.own(reserveFile))
		if left == 0 || os.Truncate(n.own(reserveFile), max(0, left-reservePiece)) != nil {
			return err
		}
	}
}

// fillReserve writes random bytes, which no filesystem can compress.
func (n Node) fillReserve() error {
	if sizeOf(n.own(reserveFile)) == reserveSize {
		return nil
	}
	return durable.Create(n.own(reserveFile), io.LimitReader(rand.Reader, reserveSize), durable.Own(0o600))
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// dropPlan deletes the plan, which holds credentials, and its artifacts.
func (n Node) dropPlan() error {
	return errors.Join(n.unstage(), durable.Remove(n.own(scriptFile)), n.dropArtifacts())
}

func (n Node) unstage() error {
	return errors.Join(durable.Remove(n.own(planFile)), durable.Remove(n.own("."+planFile+".new")))
}

func (n Node) dropArtifacts(keep ...string) error {
	return errors.Join(prune(n.own(incomingDirectory), keep...), prune(n.own(verifiedDirectory), keep...))
}

// prune empties a directory, which may be absent, of all but the named entries.
func prune(directory string, keep ...string) (err error) {
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			err = errors.Join(err, durable.Remove(directory+"/"+entry.Name()))
		}
	}
	return err
}
