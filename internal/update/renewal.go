package update

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	// renewalLead lies within the 90 days in which every release of k3s renews a certificate at its start.
	renewalLead = 85 * plan.Day
	// certificateLife is k3s's, unless its environment says otherwise.
	certificateLife = 365 * plan.Day
	// shortestRenewalPause keeps a restart that renews nothing from being repeated at once.
	shortestRenewalPause = 12 * time.Hour
)

// RenewalStart gives the time from which a node is restarted for certificates with this expiry.
func RenewalStart(expiry time.Time) time.Time { return expiry.Add(-renewalLead) }

// ExpiryOf corrects the expiry that is noted on a Machine whose certificates cannot be read, once we have renewed them.
func (r Record) ExpiryOf(machine string, noted time.Time, estimated bool) time.Time {
	if last := r.Nodes[machine].RenewedAt; !last.IsZero() && (estimated || !noted.After(last)) {
		return last.Add(certificateLife)
	}
	return noted
}

// isRenewalDue lets short-lived certificates keep half of their life, so that they cause no endless restarts.
func (in *Situation) isRenewalDue(m *Machine) bool {
	if node, _ := in.nodeOf(m); !in.Policy.RenewCertificates || m.Expiry.IsZero() || node == "" {
		return false
	}
	now, last, expiry := in.State.Now, in.Record.Nodes[m.Name].RenewedAt, in.Record.ExpiryOf(m.Name, m.Expiry, m.ExpiryEstimated)
	return !now.Before(RenewalStart(expiry)) && (last.IsZero() || now.Sub(last) >= max(expiry.Sub(last)/2, shortestRenewalPause))
}
