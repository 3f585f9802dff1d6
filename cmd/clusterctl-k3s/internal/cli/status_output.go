package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/fleet"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// Scripts cut the table's columns, so new ones go to its end, no cell has a space, and the fleet's summary goes to standard error.

func printStatuses(command *cobra.Command, statuses []fleet.Status, inDetail bool, format string) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetIndent("", "  ")
	switch {
	case format == "summary":
		_, err := fmt.Fprintln(command.OutOrStdout(), fleet.Summary(statuses))
		return err
	case format == "json" && inDetail:
		return encoder.Encode(statuses[0])
	case format == "json":
		return encoder.Encode(statuses)
	}
	out := table(command.OutOrStdout())
	fmt.Fprintln(out, "NAMESPACE\tCLUSTER\tVERSION\tAVAILABLE\tREADY\tUP-TO-DATE\tSNAPSHOT\tSTATE\tPROBLEMS\tHEALTH\tWORKERS\tWORKER-VERSION\tPROGRESS")
	for _, s := range statuses {
		snapshot, available := "-", fmt.Sprint(s.Available)
		if s.LastSnapshot != nil {
			snapshot = ago(s.LastSnapshot.Time.Time)
		}
		if s.Health == fleet.Paused {
			available = "unknown"
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%d/%d\t%d\t%s\t%s\t%d\t%s\t%d/%d\t%s\t%s\n", s.Namespace, s.Name, versionCell(s.Running, s.Version), available, s.Ready, s.Desired,
			s.UpToDate, snapshot, cmp.Or(s.Reason, "-"), len(s.Problems), s.Health, s.ReadyWorkers, s.DesiredWorkers, versionCell(s.RunningOnWorkers, s.WorkerVersion), cmp.Or(s.Progress, "-"))
	}
	if inDetail {
		printDetails(out, statuses[0])
		return out.Flush()
	}
	err := out.Flush()
	fmt.Fprintln(command.ErrOrStderr(), fleet.Summary(statuses))
	return err
}

// versionCell has what runs, and after an arrow what is wanted if that differs.
func versionCell(running []string, wanted string) string {
	if len(running) == 0 || fleet.AllRun(running, wanted) {
		return cmp.Or(wanted, "-")
	}
	return strings.TrimSuffix(strings.Join(running, ",")+"->"+wanted, "->")
}

func printDetails(out io.Writer, s fleet.Status) {
	fmt.Fprintln(out, "\nMACHINE\tNODE\tVERSION\tPHASE\tREADY\tUP-TO-DATE\tRUNS\tROLE")
	for i, m := range slices.Concat(s.Servers, s.Workers) {
		role := "server"
		if i >= len(s.Servers) {
			role = "worker"
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%t\t%t\t%s\t%s\n", m.Machine, cmp.Or(m.Node, "-"), cmp.Or(m.Version, "-"), cmp.Or(m.Phase, "-"), m.Ready, m.UpToDate, cmp.Or(m.Running, "-"), role)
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
	unmet := slices.DeleteFunc(slices.Clone(s.Problems), func(c metav1.Condition) bool {
		return c.Type == controlplanev1.OperationSucceededCondition || c.Message == s.NextAction
	})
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
