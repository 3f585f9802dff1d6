package child

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
)

// children bounds the memory and the processors that checks take together. No child waits for a network.
var children = make(chan struct{}, 4)

// goCrashStatus is how a Go program exits after a panic, a fault or a refused allocation.
const goCrashStatus = 2

// Prepare is etcdsnapshot.Prepare, or sqlitesnapshot.Prepare, in a process of its own, with limits that suit the file.
func Prepare(ctx context.Context, file string, options etcdsnapshot.Options) (etcdsnapshot.Prepared, error) {
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return etcdsnapshot.Prepared{}, ctx.Err()
	}
	info, err := os.Stat(file)
	if err != nil {
		return etcdsnapshot.Prepared{}, err
	}
	// Both limits are many times what a sound database takes.
	memory, cpu := 512<<20+uint64(info.Size())/16, time.Minute+time.Duration(info.Size()>>23)*time.Second
	return Run(ctx, Task{File: file, Options: options, Memory: memory, CPU: cpu}, 10*cpu)
}

// Run gives no verdict at the timeout, which says only that the host is slow.
func Run(ctx context.Context, task Task, timeout time.Duration) (etcdsnapshot.Prepared, error) {
	program, err := os.Executable()
	if err != nil {
		return etcdsnapshot.Prepared{}, err
	}
	input, err := json.Marshal(task)
	if err != nil {
		return etcdsnapshot.Prepared{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took more than %s", timeout))
	defer cancel()

	// The task holds the password, so it goes through standard input. Standard error is dropped: a panic may quote the database.
	child := exec.CommandContext(ctx, program, childFlag)
	child.Stdin, child.Env = bytes.NewReader(input), []string{"GOMAXPROCS=2"}
	var output bytes.Buffer
	child.Stdout = &output
	err = child.Run()
	answer, began := bytes.CutPrefix(output.Bytes(), []byte(beganLine))

	switch state := child.ProcessState; {
	case err == nil && began:
		return decodeResult(answer)
	case ctx.Err() != nil:
		return etcdsnapshot.Prepared{}, fmt.Errorf("the snapshot's check was stopped: %w", context.Cause(ctx))
	case !began:
		return etcdsnapshot.Prepared{}, fmt.Errorf("the snapshot's check did not start: %w", cmp.Or(err, errors.New("the program ignored it")))
	// At the limit of processor time the kernel kills the child, and may report a little less than the limit.
	case state.ExitCode() == goCrashStatus || state.UserTime()+state.SystemTime() > task.CPU*9/10:
		return etcdsnapshot.Prepared{}, etcdsnapshot.Unfit("is damaged: its database crashes the check; choose another")
	}
	return etcdsnapshot.Prepared{}, fmt.Errorf("the snapshot's check was stopped, perhaps for lack of memory: %w", err)
}

func decodeResult(answer []byte) (etcdsnapshot.Prepared, error) {
	var result result
	err := json.Unmarshal(answer, &result)
	switch {
	case err != nil:
		return etcdsnapshot.Prepared{}, fmt.Errorf("the snapshot's check gave no result: %w", err)
	case result.Unfit != nil:
		return etcdsnapshot.Prepared{}, result.Unfit
	case result.Failure != "":
		return etcdsnapshot.Prepared{}, fmt.Errorf("the snapshot's check failed: %s", result.Failure)
	}
	return result.Prepared, nil
}
