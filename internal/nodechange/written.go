package nodechange

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"path"
	"regexp"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"
	"sigs.k8s.io/yaml"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// maxUnpacked bounds the memory that compressed user data can claim.
const maxUnpacked = 64 << 20

var jinjaDelimiter = regexp.MustCompile(`\{[{%#]`)

// bootDocument is the part of a cloud-config or an Ignition config that writes files.
type bootDocument struct {
	WriteFiles []struct{ Path, Encoding, Content string } `json:"write_files"`
	types.Config
}

// WrittenFiles gives the SHA-256 of each file that user data writes, ours or another provider's. It leaves out what it cannot read.
func (n Node) WrittenFiles(userData []byte) map[string]string {
	if header, body, _ := bytes.Cut(userData, []byte("\n\n")); bytes.HasPrefix(header, []byte("MIME-Version:")) {
		gzipped, _ := base64.StdEncoding.AppendDecode(nil, body)
		userData = gunzip(gzipped)
	}
	var document bootDocument
	_ = yaml.Unmarshal(userData, &document) // Without it, files are replaced with no check for the host's own edits.
	if replacement := document.Ignition.Config.Replace; replacement.Source != nil {
		_ = yaml.Unmarshal(inlineContent(replacement), &document)
	}

	digests := map[string]string{}
	note := func(name string, content []byte) {
		digests[path.Join("/", name)] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	for _, entry := range document.WriteFiles {
		// Another provider lets jinja loose on every file.
		if n.Cluster.Adopted && jinjaDelimiter.MatchString(entry.Content) {
			continue
		}
		if file, problems := (userdata.File{Path: "/file", Content: []byte(entry.Content), Encoding: entry.Encoding, Verbatim: true}).Resolve(); len(problems) == 0 {
			note(entry.Path, []byte(file.Content.Unrendered()))
		}
	}
	for _, entry := range document.Storage.Files {
		if content := inlineContent(entry.Contents); content != nil {
			note(entry.Path, content)
		}
	}
	return digests
}

func inlineContent(resource types.Resource) []byte {
	if resource.Source == nil {
		return nil
	}
	decoded, err := dataurl.DecodeString(*resource.Source)
	switch {
	case err != nil:
		return nil
	case resource.Compression != nil && *resource.Compression == "gzip":
		return gunzip(decoded.Data)
	}
	return decoded.Data
}

func gunzip(gzipped []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(gzipped))
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(reader, maxUnpacked))
	return content
}
