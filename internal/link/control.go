package link

import (
	"strings"
	"unicode"
)

// The paths of a node's ControlService.
const (
	// FactsPath gives Facts, ReportPath a Report, and LogsPath text.
	FactsPath  = "/v1/facts"
	ReportPath = "/v1/report"
	LogsPath   = "/v1/logs"
	// EndpointPath fails unless the node reaches its own cluster at the query's "url".
	EndpointPath = "/v1/endpoint"
	// RunPath runs kthrees-node, and no other program, with the query's values of "arg" and the request's body.
	RunPath = "/v1/run"
	// IncomingPath and InstalledPath are followed by a SHA-256. The first is a file on its way, and the second kthrees-node.
	IncomingPath  = "/v1/incoming/"
	InstalledPath = "/v1/installed/"
)

// Facts are those of a host.
type Facts struct {
	Architecture string `json:"architecture"`
	DataDir      string `json:"dataDir"`
}

// BootState is how a step of a boot stands.
type BootState string

// The states of a step.
const (
	BootRunning BootState = "running"
	// BootRetrying means that the step has failed, and is tried again.
	BootRetrying BootState = "retrying"
	BootFailed   BootState = "failed"
	BootDone     BootState = "done"
)

// Report is how a node stands. It is a host's own text, so call Cleaned before showing it.
type Report struct {
	// Step is the last that the boot has noted. It is empty before the first, and on a host that got its link later.
	Step    string    `json:"step,omitempty"`
	State   BootState `json:"state,omitempty"`
	Problem string    `json:"problem,omitempty"`

	// Serves is true if the API server answers this node.
	Serves bool `json:"serves,omitempty"`
	// Exits counts those of k3s since it last ran steadily.
	Exits int `json:"exits,omitempty"`
	// Refused is true if k3s runs, and the servers do not take its token.
	Refused bool `json:"refused,omitempty"`
	// Cause is the line of k3s's log that best says what is wrong.
	Cause string `json:"cause,omitempty"`
}

// The limits of what a node says, in characters and in bytes.
const (
	MaxReportLine = 600
	MaxLogs       = 1 << 20
)

// Printable drops what could steer a terminal or reorder text. It keeps line breaks and tabs.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || (unicode.IsGraphic(r) && r != unicode.ReplacementChar) {
			return r
		}
		return -1
	}, text)
}

// Cleaned gives the report with each text on one bounded line. redact takes out credentials, and applies the limit.
func (r Report) Cleaned(redact func(text string, limit int) string) Report {
	r.Step, r.State = redact(Printable(r.Step), 40), BootState(redact(Printable(string(r.State)), 40))
	r.Problem, r.Cause = redact(Printable(r.Problem), MaxReportLine), redact(Printable(r.Cause), MaxReportLine)
	return r
}
