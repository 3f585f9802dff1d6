// Package byhand brings a plan to a node whose API is down, as one file that a person runs on the host.
package byhand

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

//go:embed reset.sh
var functions string

// Reset is the reset of etcd on one server. Nothing in it is a credential.
type Reset struct {
	Cluster, Machine, RequestID string
	NodeName                    string
	// Endpoint is asked for a quorum too, since a server that cannot start knows nothing of the others.
	Endpoint string
	// MachineID and SystemUUID are those that the Node reported. An empty one is not compared with the host's.
	MachineID, SystemUUID string
	Timeout               time.Duration
	// Program is kthrees-node for the host's architecture.
	Program []byte
}

const header = `#!/bin/sh
# Written by clusterctl k3s recover. Run it as root on the server that is named below.
# It makes that server etcd's only member, and keeps its data. It holds no credential.
`

// Script gives a POSIX shell script that installs the program and has it carry the reset out.
func (r Reset) Script() ([]byte, error) {
	id := fmt.Sprintf("recover%.8x", sha256.Sum256([]byte(r.RequestID)))
	plan, err := json.Marshal(nodeplan.Plan{
		Format: nodeplan.Format, ID: id, Server: true, NodeName: r.NodeName, Endpoint: r.Endpoint,
		Datastore: &nodeplan.Datastore{Reset: &nodeplan.Reset{}}, TimeoutSeconds: int(r.Timeout / time.Second),
	})
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	if err := compress(&packed, r.Program); err != nil {
		return nil, err
	}

	script := bytes.NewBufferString(header)
	for _, variable := range [][2]string{
		{"cluster", r.Cluster}, {"machine", r.Machine}, {"request", r.RequestID},
		{"node", r.NodeName}, {"machine_id", r.MachineID}, {"system_uuid", r.SystemUUID},
		{"plan_id", id}, {"plan", string(plan)},
		{"program_path", nodeplan.ProgramPath("/")}, {"program_sha256", fmt.Sprintf("%x", sha256.Sum256(r.Program))},
	} {
		// A node chooses what its status says, so no value may be taken for shell.
		fmt.Fprintf(script, "%s='%s'\n", variable[0], strings.ReplaceAll(variable[1], "'", `'\''`))
	}
	script.WriteString("\n" + functions + "\npacked_program() {\n\tcat <<'END-OF-PROGRAM'\n")
	const bytesPerLine = 57
	for line := range slices.Chunk(packed.Bytes(), bytesPerLine) {
		script.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	// Only the last line does anything, so a copy that is cut short does nothing.
	script.WriteString("END-OF-PROGRAM\n}\n\nmain \"$@\"\n")
	return script.Bytes(), nil
}
