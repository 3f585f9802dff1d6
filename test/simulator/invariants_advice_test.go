package simulator

import (
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// brokenAdviceRule names the first rule that a wait's message breaks, or gives "". It reads the message as an operator would.
func (w *world) brokenAdviceRule(why plan.Why) string {
	says := func(words string) bool { return strings.Contains(why.Message, words) }
	// These are the servers that etcd has no use for, or whose data it distrusts.
	disposable := func(s *server) bool {
		return s.hasMachine && says(s.name) && (!s.isMember() || w.seemsDownForGood(s) || w.isCorrupt() || s.removed)
	}
	givesUpServers := says("--k3s recover") || says("restore a snapshot")
	// These name deletion as one way among others, for a host that is to be replaced or that the operator finds lost.
	offersChoice := why.Reason == update.NeedsNewHostReason || why.Reason == update.UpdateOverdueReason
	switch {
	case (says("delete the Machine") || says("and delete it")) && !offersChoice && w.count(disposable) == 0:
		return "advised to delete a Machine without lasting evidence"
	case givesUpServers && w.count((*server).known) > 0 && w.now.Sub(w.lastAnswer) < lasting:
		return "advised a reset or a restore without lasting evidence"
	case says("restore a snapshot") && !w.s3:
		return "advised a restore without S3"
	case givesUpServers && w.dropsDeleted && w.hasQuorum() && w.count(func(s *server) bool { return staying(s) && s.hasNodeRef && !s.evicted }) == 0 &&
		w.count(func(s *server) bool { return s.hasMachine && s.deleting && s.hooked }) > 0:
		return "advised a reset or a restore for servers that the load balancer had dropped"
	case says("has not joined etcd") && w.count(func(s *server) bool {
		return says(s.name+" has not joined") && s.removed && s.hasNodeRef && !w.hasUnmatchedMember()
	}) > 0:
		return "said of a removed server that it has not joined"
	}
	return ""
}

func (w *world) hasUnmatchedMember() bool {
	return w.count(func(s *server) bool {
		return s.membership == former || (s.isMember() && (!s.hasMachine || (s.anonymous && !s.hasNodeRef)))
	}) > 0
}
