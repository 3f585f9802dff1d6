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

// isRenewalDue lets short-lived certificates keep half of their life, so that they cause no endless restarts.
func (in *Situation) isRenewalDue(m *Machine) bool {
	if node, _ := in.nodeOf(m); !in.Policy.RenewCertificates || m.Expiry.IsZero() || node == "" {
		return false
	}
	expiry, last := m.Expiry, in.Record.Nodes[m.Name].RenewedAt
	if !last.IsZero() && (m.ExpiryEstimated || !expiry.After(last)) {
		expiry = last.Add(certificateLife)
	}
	now := in.State.Now
	return !now.Before(RenewalStart(expiry)) && (last.IsZero() || now.Sub(last) >= max(expiry.Sub(last)/2, shortestRenewalPause))
}
