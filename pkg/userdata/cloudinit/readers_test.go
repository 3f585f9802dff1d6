package cloudinit_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/cloudinit"
)

const (
	version = "v1.35.1+k3s1"

	// awkward is instance data that would break a document it was pasted into.
	awkward = "it's \"x\": \\n # {{ y }}\n  - z\r\t\x1b\u0085\u2028é😀 "
)

func encode(g Gomega, node userdata.Node) []byte {
	if node.Role == "" {
		node.Role = userdata.Server
	}
	node.Version = version
	document, err := userdata.Build(node)
	g.Expect(err).NotTo(HaveOccurred())
	encoded, err := cloudinit.Encode(document)
	g.Expect(err).NotTo(HaveOccurred())
	return encoded
}

// machine is a directory that stands for a machine's root, once its files are written.
type machine struct {
	root     string
	Commands []string
	Script   string          // all commands, as cloud-init gives them to one shell
	Rest     json.RawMessage // the other modules' keys
	Error    string
}

func (m machine) read(g Gomega, path string) string {
	content, err := os.ReadFile(m.root + path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// k3sConfig reads config.yaml as YAML 1.1, like k3s, and gives it as JSON.
func (m machine) k3sConfig(g Gomega) []byte {
	config, err := yaml.YAMLToJSONStrict([]byte(m.read(g, userdata.ConfigPath)))
	g.Expect(err).NotTo(HaveOccurred())
	return config
}

func toJSON[T any](g Gomega, value T) string {
	encoded, err := json.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

// realCloudInit is a running testdata/judge.py.
type realCloudInit struct {
	requests *json.Encoder
	answers  *json.Decoder
	dir      string
}

func startCloudInit(t *testing.T) realCloudInit {
	t.Helper()
	g := NewWithT(t)
	unpacked := os.Getenv("KTHREES_CLOUD_INIT")
	g.Expect(unpacked).NotTo(BeEmpty(), "KTHREES_CLOUD_INIT is not set: run `make test`, which unpacks cloud-init")
	// Go's test cache notices only the files that this process opens.
	source, err := os.ReadFile("testdata/judge.py")
	g.Expect(err).NotTo(HaveOccurred())
	judge := exec.Command("/usr/bin/python3", "-X", "utf8", "-c", string(source))
	judge.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(unpacked, "usr/lib/python3/dist-packages"))
	judge.Stderr = os.Stderr
	requests, err := judge.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	answers, err := judge.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	g.Expect(judge.Start()).To(Succeed())
	t.Cleanup(func() {
		g.Expect(requests.Close()).To(Succeed())
		g.Expect(judge.Wait()).To(Succeed())
	})
	return realCloudInit{json.NewEncoder(requests), json.NewDecoder(answers), dir}
}

// try gives the machine instance data in which ds.meta_data.note is note.
func (c realCloudInit) try(g Gomega, userData []byte, note string) machine {
	root, err := os.MkdirTemp(c.dir, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.requests.Encode(map[string]string{
		"root":     root,
		"userData": string(userData),
		"instanceData": `{
			"ds": {"meta_data": {"local-hostname": "web7.test", "note": ` + toJSON(g, note) + `}},
			"v1": {"local_hostname": "web7", "region": "north", "public_ssh_keys": ["k1", "k2"]}}`,
	})).To(Succeed())
	m := machine{root: root}
	g.Expect(c.answers.Decode(&m)).To(Succeed())
	return m
}

func (c realCloudInit) write(g Gomega, userData []byte) machine {
	m := c.try(g, userData, awkward)
	g.Expect(m.Error).To(BeEmpty(), "user data:\n%s", userData)
	return m
}

// encodedAnew does what KubeVirt's provider does: it decodes the document to nodes, adds a user, and encodes them.
func encodedAnew(g Gomega, userData []byte) []byte {
	var document, addition yamlv3.Node
	g.Expect(yamlv3.Unmarshal(userData, &document)).To(Succeed())
	g.Expect(yamlv3.Unmarshal([]byte("users: [{name: provider}]"), &addition)).To(Succeed())
	document.Content[0].Content = append(document.Content[0].Content, addition.Content[0].Content...)
	encoded, err := yamlv3.Marshal(&document)
	g.Expect(err).NotTo(HaveOccurred())
	return encoded
}

// writeWithoutJinja stands in for the Docker provider: short lines, each
// top-level section parsed alone, no jinja and no gunzip.
func writeWithoutJinja(g Gomega, dir string, userData []byte) machine {
	var keys []string
	sections := map[string][]string{}
	lines := bufio.NewScanner(bytes.NewReader(userData))
	for lines.Scan() {
		line := lines.Text()
		if line != "" && line[0] != ' ' && line[0] != '#' {
			keys = append(keys, line)
		}
		if len(keys) > 0 {
			sections[keys[len(keys)-1]] = append(sections[keys[len(keys)-1]], line)
		}
	}
	g.Expect(lines.Err()).NotTo(HaveOccurred())
	g.Expect(keys).To(Equal([]string{"write_files:", "runcmd:"}))

	var parsed struct {
		Files    []struct{ Path, Encoding, Content, Owner, Permissions string } `json:"write_files"`
		Commands []string                                                       `json:"runcmd"`
	}
	for _, key := range keys {
		g.Expect(yaml.UnmarshalStrict([]byte(strings.Join(sections[key], "\n")), &parsed)).To(Succeed())
	}
	root, err := os.MkdirTemp(dir, "")
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range parsed.Files {
		content := []byte(file.Content)
		if file.Encoding != "" {
			content, err = base64.StdEncoding.DecodeString(file.Content)
			g.Expect(err).NotTo(HaveOccurred())
		}
		mode, err := strconv.ParseUint(file.Permissions, 8, 9)
		g.Expect(err).NotTo(HaveOccurred())
		path := root + filepath.Clean(file.Path)
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(path, content, os.FileMode(mode))).To(Succeed())
	}
	return machine{root: root, Commands: parsed.Commands}
}
