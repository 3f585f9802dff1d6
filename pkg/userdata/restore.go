package userdata

import (
	_ "embed"
	"strings"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata/jinja"
)

//go:embed restore.sh
var restoreScript string

// One of these takes the place of useSnapshot in restoreScript.
var (
	//go:embed restore-etcd.sh
	useEtcdSnapshot string
	//go:embed restore-sqlite.sh
	useSQLiteBackup string
)

const useSnapshot = "\tuse_snapshot\n"

// Restore is the snapshot from which a server starts.
type Restore struct {
	// URL is presigned, and so a credential.
	URL    string
	SHA256 string
	// CA and Proxy are empty to use the machine's own.
	CA         []byte
	Proxy      string
	SkipVerify bool
	// SQLite is true if the file is a database to start on, and no snapshot of etcd.
	SQLite bool
}

func (r *Restore) files() []NodeFile {
	if r == nil {
		return nil
	}
	skip := map[bool]string{true: "true"}[r.SkipVerify]
	use := useEtcdSnapshot
	if r.SQLite {
		use = useSQLiteBackup
	}
	files := []NodeFile{privateFile("/etc/kthrees/restore.sh", jinja.Join(
		shellVariable("snapshot_url", r.URL), shellVariable("snapshot_sha256", r.SHA256),
		shellVariable("snapshot_proxy", r.Proxy), shellVariable("snapshot_insecure", skip),
		jinja.Literal(strings.Replace(restoreScript, useSnapshot, use, 1))))}
	if strings.TrimSpace(string(r.CA)) != "" {
		files = append(files, privateFile("/etc/kthrees/restore-ca.crt", jinja.Literal(string(r.CA))))
	}
	return files
}
