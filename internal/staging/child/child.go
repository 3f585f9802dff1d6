// Package child prepares a snapshot in a child process, since a corrupt database crashes the process that opens it.
// kthrees-node imports it, so it must import nothing of Kubernetes.
package child

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
	"github.com/kthrees/cluster-api-k3s/internal/sqlitesnapshot"
)

const (
	// childFlag is unknown to every other part of the program, so one that forgets RunIfAsked exits and starts no second manager.
	childFlag = "--check-etcd-snapshot"
	// beganLine starts the child's output. Only a crash after it is the snapshot's fault.
	beganLine = "checking\n"
)

// Task is the child's input.
type Task struct {
	File    string
	Options etcdsnapshot.Options
	// Memory is in bytes, and leaves out the mapped file.
	Memory uint64
	CPU    time.Duration
}

// result is the child's output.
type result struct {
	Prepared etcdsnapshot.Prepared
	Unfit    *etcdsnapshot.UnfitError
	Failure  string
}

// RunIfAsked must be the first call in main. In a process that Prepare started, it checks the snapshot and exits.
func RunIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != childFlag {
		return
	}
	if err := serveTask(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveTask() error {
	var task Task
	if err := json.NewDecoder(os.Stdin).Decode(&task); err != nil {
		return err
	}
	// Pages that point at each other make bbolt recurse without end.
	debug.SetMaxStack(16 << 20)
	debug.SetMemoryLimit(int64(task.Memory / 2))
	if err := limitProcess(task.Memory, task.CPU); err != nil {
		return err
	}
	if _, err := os.Stdout.WriteString(beganLine); err != nil {
		return err
	}
	prepare := etcdsnapshot.Prepare
	if task.Options.SQLite {
		prepare = sqlitesnapshot.Prepare
	}
	prepared, err := prepare(task.File, task.Options)
	result := result{Prepared: prepared}
	if err != nil && !errors.As(err, &result.Unfit) {
		result.Failure = err.Error()
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
