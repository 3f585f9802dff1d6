package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/forecast"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
)

// Scripts parse the Machines' lines and the last sentence, so their form is fixed.

func (p *preview) machines(machines []*forecast.Machine) {
	for _, m := range machines {
		if len(m.Steps) == 0 {
			fmt.Fprintf(p.out, "  %-8s %s\n", nodechange.Keep, m.Name)
		}
		for _, step := range m.Steps {
			fmt.Fprintf(p.out, "  %-8s %s: %s\n", step.Class, m.Name, strings.Join(step.Reasons, "; "))
		}
		if m.IsReplaced() || m.Displaced {
			p.replaced++
		} else if m.IsUpdated() {
			p.updated++
		}
		if m.IsBlocked() {
			p.blocked++
		}
	}
}

// conclude prints the Machines that the file reaches without holding their owners, each cluster's notes, and the sums.
func (p *preview) conclude(ctx context.Context) error {
	clusters, err := p.overlay.Clusters(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		if !p.selects(cluster.Key) {
			continue
		}
		var prefix string
		if cluster.Key.Namespace != p.defaultNamespace {
			prefix = cluster.Key.Namespace + "/"
		}
		printed := map[forecast.Owner]bool{}
		for _, m := range cluster.Machines {
			if !m.OwnerInFile && len(m.Steps) > 0 && !printed[m.Owner] {
				printed[m.Owner] = true
				fmt.Fprintf(p.out, "%s %s%s:\n", m.Owner.Kind, prefix, m.Owner.Name)
				p.machines(cluster.MachinesOf(m.Owner))
			}
		}
		for _, note := range cluster.Notes() {
			fmt.Fprintf(p.out, "note: Cluster %s%s: %s.\n", prefix, cluster.Key.Name, note)
		}
	}
	if p.updated > 0 {
		fmt.Fprintf(p.out, "%s would be updated in place.\n", counted(p.updated, "Machine"))
	}
	if p.blocked > 0 {
		fmt.Fprintf(p.out, "%s would wait for you, as the notes say.\n", counted(p.blocked, "Machine"))
	}
	var caveat string
	if p.unjudged > 0 {
		caveat = ", apart from those of the " + counted(p.unjudged, "object") + " not judged"
	}
	_, err = fmt.Fprintf(p.out, "%s would be replaced%s.\n", counted(p.replaced, "Machine"), caveat)
	return err
}
