package k3sconfig

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// KeyPair is a certificate, or a chain, and its key, in PEM.
type KeyPair struct{ Certificate, Key []byte }

// Authorities are the CAs that a first server is given. k3s makes its others itself.
type Authorities struct{ Server, Client, Etcd KeyPair }

// Inputs is everything outside the spec that a node's user data depends on.
type Inputs struct {
	Role    Role
	Version string
	Cluster Cluster
	// Authorities are read for a first server only; later servers fetch them from it.
	Authorities Authorities
	// Restore is set for a restoring server only, which finds the CAs in its snapshot.
	Restore *userdata.Restore
	Values  Values
	// TrialRun makes a server that joins etcd run k3s on its own first. Other nodes ignore it.
	TrialRun bool
	// Link is the node's file for the link, or nil.
	Link []byte
}

// NodeOf gives all that a spec puts on a node, in no boot system's format.
func NodeOf(spec *bootstrapv1.KThreesConfigSpec, in Inputs) (userdata.Node, error) {
	node := userdata.Node{
		Role:                 userdata.Agent,
		Version:              in.Version,
		Config:               Render(spec, in),
		PreCommands:          spec.PreK3sCommands,
		PostCommands:         spec.PostK3sCommands,
		StopOnCommandFailure: ptr.Deref(spec.StopOnCommandFailure, false),
		AirGapped:            ptr.Deref(spec.AgentConfig.AirGapped, false),
		InstallScriptPath:    spec.AgentConfig.AirGappedInstallScriptPath,
		Install:              install(spec, in),
		Restore:              in.Restore,
		TrialRun:             in.TrialRun && in.Role == JoiningServer && spec.ServerConfig.Datastore == nil,
		Link:                 in.Link,
		Host:                 Host(spec, in.Values),
		DataDir:              dataDirOf(spec, in.Role),
	}
	for _, given := range spec.Files {
		// Only an inherited spec has a relative or repeated path. It means what cloud-init has always made of it.
		file := UserFile(given, in.Values)
		if !path.IsAbs(file.Path) {
			file.Path = "/" + file.Path
		}
		if ptr.Deref(given.Append, false) {
			file.AppendTo, file.Path, file.Permissions = file.Path, fmt.Sprintf("/etc/kthrees/append/%.8x", sha256.Sum256([]byte(path.Clean(file.Path)))), "0600"
		}
		node.Files = append(slices.DeleteFunc(node.Files, func(f userdata.File) bool { return path.Clean(f.Path) == path.Clean(file.Path) }), file)
	}
	if source := spec.AgentConfig.NodeIPFrom; source != nil {
		node.Address = &userdata.AddressSource{Subnets: source.Subnets, Interface: source.Interface}
	}
	addKernel(&node, spec)
	registries, err := registryFiles(spec, in.Values)
	node.Files = append(node.Files, registries...)
	if err != nil || in.Role == Agent {
		return node, err
	}
	node.Role = userdata.Server
	own, err := serverFiles(spec, in)
	node.Files = append(node.Files, own...)
	return node, err
}

// UserFile gives one of a spec's files.
func UserFile(file bootstrapv1.File, values Values) userdata.File {
	content := []byte(file.Content)
	if file.ContentFrom != nil {
		content = values.file(file.ContentFrom)
	}
	return userdata.File{
		Path: file.Path, Owner: file.Owner, Permissions: file.Permissions, Encoding: string(file.Encoding), Content: content,
		Verbatim: !ptr.Deref(file.Template, file.ContentFrom == nil), ForceTemplate: ptr.Deref(file.Template, false),
	}
}

var plainPath = regexp.MustCompile(`^/[\w./-]+$`)

// CheckDataDir says why a server's data cannot be in this directory, whose name goes into a systemd unit.
func CheckDataDir(dir string) error {
	if !plainPath.MatchString(dir) {
		return fmt.Errorf("%q must be an absolute path of letters, digits, '.', '_' and '-'", dir)
	}
	return nil
}

func dataDirOf(spec *bootstrapv1.KThreesConfigSpec, role Role) string {
	if given := userSettings(spec, role, Network{}).items("data-dir"); len(given) > 0 {
		return path.Clean(given[0])
	}
	return "/var/lib/rancher/k3s"
}

func serverFiles(spec *bootstrapv1.KThreesConfigSpec, in Inputs) (files []userdata.File, err error) {
	dataDir := dataDirOf(spec, in.Role)
	if err := CheckDataDir(dataDir); err != nil {
		return nil, fmt.Errorf("extraConfig[data-dir]: %w", err)
	}
	if datastore := spec.ServerConfig.Datastore; datastore != nil {
		for _, file := range datastoreFiles(datastore, in.Values) {
			files = append(files, file.File)
		}
	} else {
		files = append(files, stayRemoved(dataDir))
	}
	files = append(files, hardenedServerFiles(spec, dataDir)...)
	if in.Role == FirstServer {
		tls := path.Join(dataDir, "server/tls")
		files = slices.Concat(files, in.Authorities.Server.files(tls+"/server-ca"),
			in.Authorities.Client.files(tls+"/client-ca"), in.Authorities.Etcd.files(tls+"/etcd/server-ca"))
	}
	return files, nil
}

// stayRemoved keeps k3s from starting once etcd has marked its member as removed.
// Restarted by systemd, it would rejoin as a new member, or found an empty cluster.
func stayRemoved(dataDir string) userdata.File {
	return userdata.File{
		Path: "/etc/systemd/system/k3s.service.d/10-kthrees-stay-removed.conf",
		Content: fmt.Appendf(nil, "[Service]\nExecStartPre=/bin/sh -c 'if [ -e %s ]; then echo \"This server was removed from etcd.\"; exit 1; fi'\n",
			path.Join(dataDir, "server/db/etcd/tombstone")),
		Verbatim: true,
	}
}

type datastoreFile struct {
	userdata.File
	setting string
}

func datastoreFiles(datastore *bootstrapv1.Datastore, values Values) (files []datastoreFile) {
	for _, pem := range []struct{ key, setting string }{{"ca.crt", "datastore-cafile"}, {"tls.crt", "datastore-certfile"}, {"tls.key", "datastore-keyfile"}} {
		if content := values.secret(datastore.SecretName, pem.key); len(content) > 0 {
			files = append(files, datastoreFile{privateFile("/etc/kthrees/datastore/"+pem.key, content), pem.setting})
		}
	}
	return files
}

func (p KeyPair) files(base string) []userdata.File {
	return []userdata.File{{Path: base + ".crt", Content: p.Certificate, Verbatim: true}, privateFile(base+".key", p.Key)}
}

func privateFile(path string, content []byte) userdata.File {
	return userdata.File{Path: path, Permissions: "0600", Content: content, Verbatim: true}
}
