package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

func newRequestID() string { return time.Now().UTC().Format("20060102-150405-") + rand.String(4) }

// gate gives a cluster's control plane, or says why the cluster takes no request now.
type gate func(ctx context.Context, cluster string) (*controlplanev1.KThreesControlPlane, error)

func (m management) unpaused(what string) gate {
	return func(ctx context.Context, name string) (*controlplanev1.KThreesControlPlane, error) {
		controlPlane, err := m.controlPlaneOf(ctx, name)
		if err != nil {
			return nil, err
		}
		cluster := &clusterv1.Cluster{}
		if err := m.Get(ctx, m.key(name), cluster); err != nil {
			return nil, err
		}
		if annotations.IsPaused(cluster, controlPlane) {
			return nil, fmt.Errorf("cluster %s is paused, and the %s would start whenever it is resumed; resume it first", name, what)
		}
		return controlPlane, nil
	}
}

// ask writes a request into the spec. The lock keeps it from displacing one that was made since the gate looked.
func (m management) ask(ctx context.Context, cluster string, open gate, edit func(*controlplanev1.KThreesControlPlane) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		controlPlane, err := open(ctx, cluster)
		if err != nil {
			return err
		}
		asking := controlPlane.DeepCopy()
		if err := edit(asking); err != nil {
			return err
		}
		return m.Patch(ctx, asking, client.MergeFromWithOptions(controlPlane, client.MergeFromWithOptimisticLock{}))
	})
}

const clustersName = "the cluster's name"

func confirm(command *cobra.Command, asked, wanted string, confirmed bool) error {
	if confirmed {
		return nil
	}
	fmt.Fprintf(command.OutOrStdout(), "To go on, type %s: ", asked)
	if answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n'); strings.TrimSpace(answer) != wanted {
		return errors.New("not confirmed; nothing was changed")
	}
	return nil
}

// progressFunc says how far a request has got. An empty progress is no news.
type progressFunc func(*controlplanev1.KThreesControlPlane) (progress string, done bool, err error)

// follow prints each change of a request's progress, until it is done or has failed.
func (m management) follow(ctx context.Context, out io.Writer, cluster, what string, progressOf progressFunc) error {
	var last string
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (done bool, err error) {
		controlPlane, err := m.controlPlaneOf(ctx, cluster)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return false, fmt.Errorf("the %s cannot be followed: %w", what, err)
		}
		var progress string
		if err != nil {
			// A cluster that manages itself takes this API away with its only server.
			progress = "The management cluster does not answer, and is asked again"
		} else if progress, done, err = progressOf(controlPlane); err != nil {
			return false, err
		}
		if progress != "" && progress != last {
			last = progress
			fmt.Fprintln(out, time.Now().Format(time.TimeOnly), progress)
		}
		return done, nil
	})
}
