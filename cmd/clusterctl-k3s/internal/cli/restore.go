package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
)

func restoreCommand() *cobra.Command {
	var (
		request          = controlplanev1.Restore{SaveCurrent: new(true)}
		version          string
		confirmed, waits bool
	)
	command := &cobra.Command{Use: "restore CLUSTER --snapshot NAME", Short: "Replace all servers by ones that hold a snapshot", Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	flags.StringVar(&request.Snapshot, "snapshot", "", "a name that snapshot list prints")
	flags.StringVar(&version, "version", "", "set spec.version too, to return to the snapshot's; a refused request sets it back")
	flags.BoolVar(request.SaveCurrent, "save-current", true, "take a snapshot first if the cluster still answers")
	flags.BoolVarP(&confirmed, "yes", "y", false, "do not ask")
	flags.BoolVar(&waits, "wait", true, "show progress until all servers are back; ending the command does not end the restore")
	cobra.CheckErr(command.MarkFlagRequired("snapshot"))

	return runLive(command, func(ctx context.Context, m management, args []string) error {
		out, cluster := command.OutOrStdout(), args[0]
		controlPlane, err := m.describeLoss(ctx, out, cluster, request.Snapshot)
		if err != nil {
			return err
		}
		if !confirmed {
			fmt.Fprint(out, "To go on, type the cluster's name: ")
			if answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n'); strings.TrimSpace(answer) != cluster {
				return errors.New("not confirmed; nothing was changed")
			}
		}
		request.ID = newRequestID()
		asking, err := withRequest(controlPlane, &request, version)
		if err != nil {
			return err
		}
		if err := m.Patch(ctx, asking, client.MergeFrom(controlPlane)); err != nil {
			return err
		}
		fmt.Fprintf(out, "Asked for restore %s.\n", request.ID)
		if !waits {
			return nil
		}
		return m.followRestore(ctx, out, cluster, request.ID)
	})
}

// withRequest adds the request. With a version, it notes the old one, which the controller sets again if it refuses the request.
func withRequest(controlPlane *controlplanev1.KThreesControlPlane, request *controlplanev1.Restore, version string) (*controlplanev1.KThreesControlPlane, error) {
	asking := controlPlane.DeepCopy()
	if asking.Spec.Restore = request; version == "" {
		return asking, nil
	}
	// While an earlier request's note stands, it holds the version that the servers run.
	change := operation.VersionChange{From: asking.Spec.Version}
	_ = json.Unmarshal([]byte(asking.Annotations[controlplanev1.VersionBeforeRestoreAnnotation]), &change)
	change.ID, change.To, asking.Spec.Version = request.ID, version, version
	note, err := json.Marshal(change)
	metav1.SetMetaDataAnnotation(&asking.ObjectMeta, controlplanev1.VersionBeforeRestoreAnnotation, string(note))
	return asking, err
}

func (m management) describeLoss(ctx context.Context, out io.Writer, cluster, snapshot string) (*controlplanev1.KThreesControlPlane, error) {
	controlPlane, place, err := m.placeOf(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if conditions.IsTrue(controlPlane, clusterv1.PausedCondition) {
		return nil, fmt.Errorf("cluster %s is paused, and the restore would start whenever it is resumed; resume it first", cluster)
	}
	all, err := place.List(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(stored snapshots.Stored) bool { return stored.Name == snapshot })
	if i < 0 {
		return nil, fmt.Errorf("%s does not exist; clusterctl k3s snapshot list names those that do", place.Location(snapshot))
	}
	servers, err := m.servers(ctx, controlPlane)
	fmt.Fprintf(out, "Cluster %s loses all that was written to its API server since %s, %s ago.\nThe hosts of its %s are deleted, with all that is on them:\n",
		cluster, all[i].Time.UTC().Format(time.RFC3339), ago(all[i].Time), counted(len(servers), "server"))
	for _, server := range servers {
		fmt.Fprintln(out, " ", server.Name)
	}
	return controlPlane, err
}

func (m management) followRestore(ctx context.Context, out io.Writer, cluster, id string) error {
	var last string
	return wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (done bool, err error) {
		controlPlane, err := m.controlPlaneOf(ctx, cluster)
		if err != nil {
			return false, fmt.Errorf("the restore goes on, but cannot be followed: %w", err)
		}
		if asked := controlPlane.Spec.Restore; asked == nil || asked.ID != id {
			return false, errors.New("someone has changed spec.restore; if the restore had begun, it goes on, and clusterctl k3s status shows it")
		}
		status, outcome := controlPlane.Status.Restore, conditions.GetMessage(controlPlane, controlplanev1.RestoredCondition)
		if status == nil || status.ID != id {
			return false, nil
		}
		switch phase := plan.RestorePhase(status.Phase); {
		case phase == plan.Succeeded && conditions.IsTrue(controlPlane, controlplanev1.SettledCondition):
			_, err := fmt.Fprintln(out, outcome)
			return true, err
		case phase != plan.Succeeded && phase != plan.Checking && !phase.Runs():
			return false, fmt.Errorf("%s: %s", phase, outcome)
		}
		if step := conditions.GetMessage(controlPlane, controlplanev1.SettledCondition); step != last {
			last = step
			fmt.Fprintln(out, time.Now().Format(time.TimeOnly), step)
		}
		return false, nil
	})
}
