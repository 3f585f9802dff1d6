package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

// clusterStatus is also the JSON output.
type clusterStatus struct {
	Namespace    string                            `json:"namespace"`
	Name         string                            `json:"name"`
	Version      string                            `json:"version"`
	Available    bool                              `json:"available"`
	Desired      int32                             `json:"desired"`
	Ready        int32                             `json:"ready"`
	UpToDate     int32                             `json:"upToDate"`
	Reason       string                            `json:"reason"`
	NextAction   string                            `json:"nextAction"`
	Leader       string                            `json:"leader,omitempty"`
	Members      []controlplanev1.EtcdMemberStatus `json:"members"`
	LastSnapshot *controlplanev1.SnapshotStatus    `json:"lastSnapshot,omitempty"`
	// Restart is the latest restart request, and Updates and Maintenance are the conditions NodesUpdated and MaintenanceAllowed.
	Restart     *controlplanev1.RestartStatus `json:"restart,omitempty"`
	Updates     *metav1.Condition             `json:"updates,omitempty"`
	Maintenance *metav1.Condition             `json:"maintenance,omitempty"`
	// Operation is the latest rotation, recovery, restore in place or move of the endpoint, and OperationCondition is OperationSucceeded.
	Operation          *controlplanev1.OperationStatus `json:"operation,omitempty"`
	OperationCondition *metav1.Condition               `json:"operationCondition,omitempty"`
	// Problems are the conditions that are false and that Reason does not cover.
	Problems []metav1.Condition `json:"problems,omitempty"`
	Servers  []serverStatus     `json:"servers,omitempty"`
}

type serverStatus struct {
	Machine  string `json:"machine"`
	Node     string `json:"node"`
	Version  string `json:"version"`
	Phase    string `json:"phase"`
	Ready    bool   `json:"ready"`
	UpToDate bool   `json:"upToDate"`
}

func statusCommand() *cobra.Command {
	var (
		output  string
		watches bool
	)
	command := &cobra.Command{Use: "status [CLUSTER]", Short: "Show all clusters, or one cluster's servers, etcd members and next action", Args: cobra.MaximumNArgs(1)}
	command.Flags().StringVarP(&output, "output", "o", "table", "table or json")
	command.Flags().BoolVarP(&watches, "watch", "w", false, "print again after each change")
	return runLive(command, func(ctx context.Context, m management, args []string) error {
		if output != "table" && output != "json" {
			return fmt.Errorf("--output %q: use table or json", output)
		}
		if len(args) == 0 && !command.Flags().Changed("namespace") {
			m.namespace = metav1.NamespaceAll
		}
		var last []clusterStatus
		return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (done bool, err error) {
			statuses, err := m.statuses(ctx, args)
			if err == nil && (last == nil || !equality.Semantic.DeepEqual(statuses, last)) {
				last, err = statuses, printStatuses(command.OutOrStdout(), statuses, len(args) == 1, output == "json")
			}
			return !watches, err
		})
	})
}

func (m management) statuses(ctx context.Context, names []string) ([]clusterStatus, error) {
	if len(names) == 0 {
		var list controlplanev1.KThreesControlPlaneList
		err := m.List(ctx, &list, client.InNamespace(m.namespace))
		all := make([]clusterStatus, len(list.Items))
		for i := range list.Items {
			all[i] = statusOf(&list.Items[i])
		}
		return all, err
	}
	controlPlane, err := m.controlPlaneOf(ctx, names[0])
	if err != nil {
		return nil, err
	}
	status := statusOf(controlPlane)
	servers, err := m.servers(ctx, controlPlane)
	for _, server := range servers {
		status.Servers = append(status.Servers, serverStatus{
			Machine: server.Name, Node: server.Status.NodeRef.Name, Version: server.Spec.Version, Phase: server.Status.Phase,
			Ready: conditions.IsTrue(&server, clusterv1.MachineReadyCondition), UpToDate: conditions.IsTrue(&server, clusterv1.MachineUpToDateCondition),
		})
	}
	return []clusterStatus{status}, err
}

func statusOf(controlPlane *controlplanev1.KThreesControlPlane) clusterStatus {
	from := &controlPlane.Status
	status := clusterStatus{
		Namespace: controlPlane.Namespace, Name: cmp.Or(controlPlane.Labels[clusterv1.ClusterNameLabel], controlPlane.Name), Version: controlPlane.Spec.Version,
		Available: conditions.IsTrue(controlPlane, clusterv1.AvailableCondition),
		Desired:   ptr.Deref(controlPlane.Spec.Replicas, 1), Ready: ptr.Deref(from.ReadyReplicas, 0), UpToDate: ptr.Deref(from.UpToDateReplicas, 0),
		Reason: conditions.GetReason(controlPlane, controlplanev1.SettledCondition), NextAction: conditions.GetMessage(controlPlane, controlplanev1.SettledCondition),
		Members: append([]controlplanev1.EtcdMemberStatus{}, from.EtcdMembers...), LastSnapshot: from.LastSnapshot, Restart: from.Restart,
		Updates: conditions.Get(controlPlane, controlplanev1.NodesUpdatedCondition), Maintenance: conditions.Get(controlPlane, controlplanev1.MaintenanceAllowedCondition),
		Operation: from.Operation, OperationCondition: conditions.Get(controlPlane, controlplanev1.OperationSucceededCondition),
	}
	switch {
	case conditions.IsTrue(controlPlane, clusterv1.PausedCondition):
		status.Reason, status.NextAction = clusterv1.PausedReason, "Nothing is done or observed until the cluster is resumed"
	case from.ObservedGeneration != controlPlane.Generation:
		status.Reason, status.NextAction = "NotObserved", "The controller has not seen the latest spec yet"
	}
	if i := slices.IndexFunc(from.EtcdMembers, func(m controlplanev1.EtcdMemberStatus) bool { return m.Role == "Leader" }); i >= 0 {
		status.Leader = cmp.Or(from.EtcdMembers[i].Machine, from.EtcdMembers[i].Name)
	}
	for _, conditionType := range []string{
		controlplanev1.CredentialsAvailableCondition, controlplanev1.SnapshotsCurrentCondition, controlplanev1.CertificatesValidCondition, controlplanev1.RestoredCondition,
		controlplanev1.CloudConfigDeliveredCondition, controlplanev1.NodesUsableCondition, controlplanev1.InputsCurrentCondition, controlplanev1.ObjectsSyncedCondition,
	} {
		if conditions.IsFalse(controlPlane, conditionType) {
			status.Problems = append(status.Problems, *conditions.Get(controlPlane, conditionType))
		}
	}
	// An update that runs or waits for its window is no problem.
	if status.Updates != nil && (hasStopped(status.Updates.Reason) || slices.Contains([]string{update.NeedsNewHostReason, update.UpdateOverdueReason}, status.Updates.Reason)) {
		status.Problems = append(status.Problems, *status.Updates)
	}
	if condition := status.OperationCondition; condition != nil && status.Operation != nil &&
		(hasStopped(condition.Reason) || slices.Contains([]string{failed, refused}, status.Operation.Phase)) {
		status.Problems = append(status.Problems, *condition)
	}
	return status
}

func printStatuses(w io.Writer, statuses []clusterStatus, inDetail, asJSON bool) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	switch {
	case asJSON && inDetail:
		return encoder.Encode(statuses[0])
	case asJSON:
		return encoder.Encode(statuses)
	}
	out := table(w)
	fmt.Fprintln(out, "NAMESPACE\tCLUSTER\tVERSION\tAVAILABLE\tREADY\tUP-TO-DATE\tSNAPSHOT\tSTATE\tPROBLEMS")
	for _, s := range statuses {
		snapshot := "-"
		if s.LastSnapshot != nil {
			snapshot = ago(s.LastSnapshot.Time.Time)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%t\t%d/%d\t%d\t%s\t%s\t%d\n", s.Namespace, s.Name, s.Version, s.Available, s.Ready, s.Desired, s.UpToDate, snapshot, s.Reason, len(s.Problems))
	}
	if inDetail {
		printDetails(out, statuses[0])
	}
	return out.Flush()
}

func printDetails(out io.Writer, s clusterStatus) {
	fmt.Fprintln(out, "\nMACHINE\tNODE\tVERSION\tPHASE\tREADY\tUP-TO-DATE")
	for _, server := range s.Servers {
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%t\t%t\n", server.Machine, cmp.Or(server.Node, "-"), server.Version, server.Phase, server.Ready, server.UpToDate)
	}
	if len(s.Members) > 0 {
		fmt.Fprintln(out, "\nETCD MEMBER\tMACHINE\tROLE\tHEALTHY")
	}
	for _, member := range s.Members {
		healthy := "unknown"
		if member.Healthy != nil {
			healthy = fmt.Sprint(*member.Healthy)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", member.Name, cmp.Or(member.Machine, "-"), member.Role, healthy)
	}
	fmt.Fprintf(out, "\nNext: %s (%s)\n", cmp.Or(s.NextAction, "Nothing"), s.Reason)
	if s.LastSnapshot != nil {
		fmt.Fprintf(out, "Last snapshot: %s, of %s\n", s.LastSnapshot.Location, s.LastSnapshot.Time.UTC().Format(time.RFC3339))
	}
	if s.Restart != nil && s.Restart.RemainingMachines > 0 {
		fmt.Fprintf(out, "Restart %s: %s to go\n", s.Restart.ID, counted(int(s.Restart.RemainingMachines), "Machine"))
	}
	// The operation's condition is printed with its steps.
	unmet := slices.DeleteFunc(slices.Clone(s.Problems), func(c metav1.Condition) bool { return c.Type == controlplanev1.OperationSucceededCondition })
	for _, condition := range []*metav1.Condition{s.Updates, s.Maintenance} {
		if condition != nil && condition.Status == metav1.ConditionFalse && !slices.Contains(unmet, *condition) {
			unmet = append(unmet, *condition)
		}
	}
	for _, condition := range unmet {
		fmt.Fprintf(out, "%s is false: %s (%s)\n", condition.Type, condition.Message, condition.Reason)
	}
	if s.Operation != nil {
		printOperation(out, s.Operation, s.OperationCondition)
	}
}
