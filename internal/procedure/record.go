// Package procedure is the durable record of the operations that work on a cluster's own hosts, and their next step:
// rotations, a recovery, a restore in place, and the moves to a new endpoint and to etcd. It is pure.
package procedure

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// format rises only when an older release would misread a record. Fields may be added without it.
const format = 1

// rememberedOperations bounds the record. The birth record keeps every ID used.
const rememberedOperations = 20

// Kind is what an operation does.
type Kind string

// The kinds of operation.
const (
	RotateCertificates  Kind = "RotateCertificates"
	RotateToken         Kind = "RotateToken"
	RotateEncryptionKey Kind = "RotateEncryptionKey"
	RotateCA            Kind = "RotateCA"
	MoveEndpoint        Kind = "MoveEndpoint"
	Recover             Kind = "Recover"
	RestoreInPlace      Kind = "RestoreInPlace"
	MigrateToEtcd       Kind = "MigrateToEtcd"
)

// ChangesMembers reports whether the operation takes etcd's members in hand, so that nothing else may.
func (k Kind) ChangesMembers() bool { return k == Recover || k == RestoreInPlace || k == MigrateToEtcd }

// Phase is how far an operation has come.
type Phase string

// The phases of an operation. One that is Refused or Ignored has touched nothing.
const (
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Refused   Phase = "Refused"
	Ignored   Phase = "Ignored"
)

// Operation is a request and its progress.
type Operation struct {
	Request
	Phase Phase `json:"phase"`
	// Step is the one that runs, or at which the operation ended. Since is when that began.
	Step  StepName  `json:"step,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Message says how it ended.
	Message string `json:"message,omitempty"`

	// Attempt counts the jobs of all its steps. Begun is true once one of this step's has been started.
	Attempt int  `json:"attempt,omitempty"`
	Begun   bool `json:"begun,omitempty"`
	// Failures counts this step's, and Failure is the last. The next attempt waits until NotBefore.
	Failures  int       `json:"failures,omitempty"`
	Failure   string    `json:"failure,omitempty"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// RewoundBy is the last restore that has replaced the servers while it ran.
	RewoundBy string `json:"rewoundBy,omitempty"`

	Restore Restore `json:"restore,omitzero"`
}

// Record holds a cluster's latest operations, oldest first. It is kept in a Secret of its own, and its methods never change it.
type Record struct {
	Operations []Operation `json:"operations,omitempty"`
	// Revision is the highest revision of etcd with which a restore in place may have started the cluster.
	Revision int64 `json:"revision,omitempty"`
	// Endpoint is the URL to which every node was last moved.
	Endpoint string `json:"endpoint,omitempty"`
}

// Running gives the operation whose turn it is, or nil. A recovery comes before the rotation that it has interrupted.
func (r Record) Running() *Operation {
	for _, op := range slices.Backward(r.Operations) {
		if op.Phase == Running {
			return &op
		}
	}
	return nil
}

// Latest gives the operation that status shows, or nil.
func (r Record) Latest() *Operation {
	if len(r.Operations) == 0 {
		return nil
	}
	// A request that is refused while another runs is an answer that someone waits for.
	if last, running := r.Operations[len(r.Operations)-1], r.Running(); running == nil || !running.Since.After(last.Since) {
		return &last
	}
	return r.Running()
}

// Used gives all requests that have been acted on, given those that the birth record lists.
func (r Record) Used(listed []string) []string {
	used := slices.Clone(listed)
	for _, op := range r.Operations {
		if !slices.Contains(used, op.Name()) {
			used = append(used, op.Name())
		}
	}
	return used
}

// UnpinsCA reports whether the server CA's bundle is about to change, so that a new node's token must not pin it.
func (r Record) UnpinsCA() bool {
	return slices.ContainsFunc(r.Operations, func(op Operation) bool {
		return op.Kind == RotateCA && op.Phase == Running && op.index() <= op.indexOf(StoreNewCA)
	})
}

// SwitchesToken reports whether the token in the cluster's Secret may be refused before a new node has used it, so that none gets user data.
func (r Record) SwitchesToken() bool {
	return slices.ContainsFunc(r.Operations, func(op Operation) bool {
		return op.Phase == Running && ((op.Step == SwitchToken && op.Begun) || op.Step == StoreToken)
	})
}

// HasAbandonedToken reports whether a rotation of the token has ended before its values came into use.
func (r Record) HasAbandonedToken() bool {
	return slices.ContainsFunc(r.Operations, func(op Operation) bool { return op.Kind == RotateToken && op.Phase == Failed })
}

// with gives the record with an operation added or replaced. One that ends goes last.
func (r Record) with(op Operation) Record {
	r.Operations = slices.Clone(r.Operations)
	i := slices.IndexFunc(r.Operations, func(other Operation) bool { return other.Name() == op.Name() })
	switch {
	case i >= 0 && op.Phase == Running:
		r.Operations[i] = op
	case i >= 0:
		r.Operations = append(slices.Delete(r.Operations, i, i+1), op)
	default:
		r.Operations = append(r.Operations, op)
	}
	if i := slices.IndexFunc(r.Operations, func(other Operation) bool { return other.Phase != Running }); len(r.Operations) > rememberedOperations {
		r.Operations = slices.Delete(r.Operations, i, i+1)
	}
	r.Revision = max(r.Revision, op.Restore.Revision)
	if op.Kind == MoveEndpoint && op.Phase == Succeeded {
		r.Endpoint = op.EndpointURL()
	}
	return r
}

type stored struct {
	Format int `json:"format"`
	Record
}

// Marshal gives the stored form.
func (r Record) Marshal() ([]byte, error) { return json.Marshal(stored{Format: format, Record: r}) }

// Unmarshal reads the stored form.
func Unmarshal(data []byte) (Record, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return Record{}, fmt.Errorf("is not a procedure record: %w", err)
	}
	if s.Format != format {
		return Record{}, fmt.Errorf("has format %d, and this release reads %d", s.Format, format)
	}
	for _, op := range s.Operations {
		if op.Phase == Running && op.index() < 0 {
			return Record{}, fmt.Errorf("has %s at the step %q, which this release does not know", op.Kind, op.Step)
		}
	}
	return s.Record, nil
}

// stamp gives a time as it will be read back.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
