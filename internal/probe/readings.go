package probe

import (
	"maps"
	"time"
)

// Reading is the latest attempt to read the certificate of one worker's kubelet.
type Reading struct {
	// At is when it began.
	At time.Time
	// Expiry is zero if it failed. Failures then counts the attempts that have, in a row.
	Expiry   time.Time
	Failures int
}

// Readings are those of one cluster's workers. They are kept in memory only, and no method changes them.
type Readings struct {
	// Since is when this process began to keep them.
	Since     time.Time
	byMachine map[string]Reading
}

// Of gives a Machine's Reading. It is zero if there is none, or only that of an earlier Machine of the same name.
func (r Readings) Of(machine string, created time.Time) Reading {
	if reading := r.byMachine[machine]; !reading.At.Before(created) {
		return reading
	}
	return Reading{}
}

// With adds an attempt, whose expiry is zero if it failed. It drops those of workers that have long been silent or gone.
func (r Readings) With(machine string, at, expiry time.Time) Readings {
	reading := Reading{At: at, Expiry: expiry}
	if expiry.IsZero() {
		reading.Failures = r.byMachine[machine].Failures + 1
	}
	all := map[string]Reading{}
	maps.Copy(all, r.byMachine)
	maps.DeleteFunc(all, func(_ string, old Reading) bool { return at.Sub(old.At) > 7*24*time.Hour })
	all[machine] = reading
	return Readings{Since: r.Since, byMachine: all}
}
