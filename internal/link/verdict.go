package link

// The reasons of a KThreesConfig's Booted condition. docs/conditions.md gives the remedy for each.
const (
	BootedReason     = "Booted"
	BootingReason    = "Booting"
	BootFailedReason = "BootFailed"
	K3sFailingReason = "K3sFailing"
)

// Verdict words a Report for a condition. ended is false while the boot goes on, or k3s is not well.
func (r Report) Verdict() (reason, message string, ended bool) {
	var says string
	if r.Cause != "" {
		says = ". k3s says: " + r.Cause
	}
	// A host that got its link later has noted no step.
	booted := r.State == BootDone || r.State == ""
	switch {
	case r.Refused:
		return K3sFailingReason, "The servers do not accept this node's token or password" + says, false
	case r.Exits > 1:
		return K3sFailingReason, "k3s starts and keeps exiting" + says, false
	case r.State == BootFailed:
		return BootFailedReason, "The step " + r.Step + " has failed: " + r.Problem + says, true
	case r.State == BootRetrying:
		return BootFailedReason, "The step " + r.Step + " has failed, and is tried again: " + r.Problem, false
	case r.Exits == 1 && r.Cause != "" && !r.Serves:
		return BootingReason, "k3s has exited, and starts again" + says, false
	case !booted:
		return BootingReason, "The boot is at the step " + r.Step + says, false
	case !r.Serves:
		return BootingReason, "The boot has ended, and the API server does not answer this node" + says, false
	}
	return BootedReason, "", true
}
