package cloudinit_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata/cloudinit"
)

func gzipped(g Gomega, content string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(content))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(writer.Close()).To(Succeed())
	return packed.Bytes()
}

// everywhere is a node with the text as a file, a command, a setting and a list item.
func everywhere(text string) userdata.Node {
	return userdata.Node{
		Files:       []userdata.File{{Path: "/srv/text", Content: []byte(text)}},
		PreCommands: []string{text},
		Config: []userdata.Setting{
			{Key: "node-name", Value: userdata.String(text)},
			{Key: "kubelet-arg", Value: userdata.List("first", text, "last")},
		},
	}
}

func expectEverywhere(g Gomega, m machine, want string) {
	g.Expect(m.read(g, "/srv/text")).To(Equal(want))
	g.Expect(m.Commands[0]).To(Equal(want))
	g.Expect(m.k3sConfig(g)).To(MatchJSON(`{"node-name": ` + toJSON(g, want) +
		`, "kubelet-arg": ` + toJSON(g, []string{"first", want, "last"}) + `}`))
}

func TestOrdinaryTextLandsByteForByte(t *testing.T) {
	cloudInit := startCloudInit(t)
	for name, text := range map[string]string{
		"empty":                   "",
		"first line indented":     "    one\ntwo\n",
		"all lines indented":      " one\n two\n",
		"leading blank line":      "\n\none\n",
		"tabs":                    "all:\n\tmake\n\t\n",
		"trailing spaces":         "one \ntwo \n",
		"no final newline":        "one\ntwo",
		"many final newlines":     "one\n\n\n\n",
		"CRLF":                    "[a]\r\nb=c\r\n",
		"terminal escapes":        "\x1b[31mred\x1b[0m\n",
		"beyond ASCII":            "\ufeffgrüße\u0085\u2028😀\n",
		"YAML 1.1 number":         "0600",
		"YAML 1.1 boolean":        "off",
		"YAML structure":          "---\nruncmd:\n- a: b # c\n...\n",
		"containerd template":     "{{ template \"base\" . }}\n[plugins.extra]\n",
		"Prometheus template":     "text: {{ $value | humanize }}\n",
		"kubectl template":        `kubectl get po -o go-template='{{range .items}}{{.metadata.name}}{{"\n"}}{{end}}'`,
		"Helm value named region": "zone: {{ .Values.region }}\n",
		"unknown variable":        "hello {{ visitor }}\n",
		"somebody else's jinja":   "{% for region in regions %}{{ region }}{% endfor %}\n",
		"shell lengths":           "#!/bin/bash\necho ${#list[*]} ${#}\n",
		"jinja comment":           "keep {# this #} too\n",
		"printf":                  `printf '{%d}' 1`,
		"unclosed block":          "{% if v1.region %}north\n",
		"unclosed raw":            "{% raw %}{{ x }}",
		"unknown filter":          "{{ v1.region | quote }}",
		"one long line":           strings.Repeat(`a  "b" {{ `, 9000),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			userData := encode(g, everywhere(text))
			expectEverywhere(g, cloudInit.write(g, userData), text)
			expectEverywhere(g, cloudInit.write(g, encodedAnew(g, userData)), text)
			expectEverywhere(g, writeWithoutJinja(g, t.TempDir(), userData), text)
		})
	}
}

func TestTemplatesAreRendered(t *testing.T) {
	cloudInit := startCloudInit(t)
	long, withoutRawTags := strings.Repeat("x{ ", 30000), strings.NewReplacer("{% raw %}", "", "{% endraw %}", "")
	for name, c := range map[string]struct{ text, want string }{
		"double quotes":      {`echo {{ ds.meta_data["local-hostname"] }}`, "echo web7.test"},
		"single quotes":      {`{{ ds.meta_data['local-hostname'] }}`, "web7.test"},
		"both quotes":        {`"{{ ds.meta_data['local-hostname'].split(".")[0] ~ "'s" }}"`, `"web7's"`},
		"alias":              {"{{local_hostname}}\n", "web7\n"},
		"awkward value":      {"a: {{ ds.meta_data.note }}\nb\n", "a: " + awkward + "\nb\n"},
		"filters":            {`{{ v1.nope | default("x}}\n\\\d\101é") | upper }}`, "X}}\n\\\\DAÉ"},
		"across lines":       {"{{ v1.region\n  ~ 1.5 }}", "north1.5"},
		"dictionary":         {"{{ {'north': {'id': 4}}[region].id }}", "4"},
		"beside shell":       {"echo ${#a} {{ region }} ${#} {%s}", "echo ${#a} north ${#} {%s}"},
		"beside Go template": {"{{ region }} {{range .items}}{{.a}}{{else}}{{end}}", "north {{range .items}}{{.a}}{{else}}{{end}}"},
		"inside braces":      {"${{{ region }}}", "${north}"},
		"beside raw":         {"{% raw %}{{ region }}{% endraw %}\n{{ region }}", "{{ region }}\nnorth"},
		"comment":            {"{{ region }}{# why #}!", "north!"},
		"whitespace control": {"a \n{{- region -}} \n b", "anorthb"},
		"inline condition":   {"{% if region == 'south' %}s{% elif region is string %}n{% else %}?{% endif %}\nnext\n", "n\nnext\n"},
		"loop":               {"keys:\n  {% for k in public_ssh_keys %}\n  - {{ loop.index }}{{ k }}\n  {% endfor %}\n", "keys:\n  - 1k1\n  - 2k2\n"},
		"set":                {"{% set a, b = ds.meta_data.local_hostname.split('.') %}{{ b }}.{{ a[:3] }}", "test.web"},
		"macro":              {"{% macro tag(x, y='!') %}{{ x }}{{ y }}{% endmacro %}{% filter upper %}{{ tag(region) }}{% endfilter %}", "NORTH!"},
		"stray end":          {"{{ region }}{% endif %}", "north{% endif %}"},
		"CRLF":               {"a\r\n{{ region }}\r\n\r\n", "a\r\nnorth\r\n\r\n"},
		"long":               {long + "{{ region }}", long + "north"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			userData := encode(g, everywhere(c.text))
			expectEverywhere(g, cloudInit.write(g, userData), c.want)
			expectEverywhere(g, cloudInit.write(g, encodedAnew(g, userData)), c.want)
			expectEverywhere(g, writeWithoutJinja(g, t.TempDir(), userData), withoutRawTags.Replace(c.text))
		})
	}
}

func TestEscapesNeedNoJinja(t *testing.T) {
	g, cloudInit := NewWithT(t), startCloudInit(t)
	for text, want := range map[string]string{
		"{% raw %}{{ .Name }} {{ v1.region }}{% endraw %}\n": "{{ .Name }} {{ v1.region }}\n",
		`{{ '{{' }} template "base" . {{ '}}' }}`:            `{{ template "base" . }}`,
		`{{"{{ v1.region }}"}} {{ '{%' }}`:                   "{{ v1.region }} {%",
		"a {% endraw %} b":                                   "a {% endraw %} b",
	} {
		userData := encode(g, userdata.Node{Files: everywhere(text).Files, PreCommands: []string{text}})
		for _, m := range []machine{cloudInit.write(g, userData), writeWithoutJinja(g, t.TempDir(), userData)} {
			g.Expect([]string{m.read(g, "/srv/text"), m.Commands[0]}).To(HaveEach(want))
		}
	}
}

// Nutanix's provider drops the line that turns jinja on, and Incus's keeps it.
func TestProvidersFindThePlaceholdersThatTheyReplace(t *testing.T) {
	g, cloudInit := NewWithT(t), startCloudInit(t)
	const placeholder = "{{ ds.meta_data.hostname }}"
	for _, text := range []string{"echo " + placeholder + " >/etc/hostname", strings.Repeat("a"+placeholder, 500)} {
		replaced := bytes.ReplaceAll(encode(g, everywhere(text)), []byte(placeholder), []byte("machine-1"))
		want := strings.ReplaceAll(text, placeholder, "machine-1")
		expectEverywhere(g, writeWithoutJinja(g, t.TempDir(), replaced), want)
		expectEverywhere(g, cloudInit.write(g, replaced), want)
	}
}

func TestCompressedUserDataIsText(t *testing.T) {
	g := NewWithT(t)
	wrapped := cloudinit.Wrap(gzipped(g, string(encode(g, everywhere("{{ v1.region }} é")))))
	g.Expect(string(wrapped)).To(MatchRegexp(`^[ -~\n]+$`))
	expectEverywhere(g, startCloudInit(t).write(g, wrapped), "north é")
}

func TestSecretAndEncodedContentIsNeverATemplate(t *testing.T) {
	g := NewWithT(t)
	const password = "p{#ss {{ v1.region }}"
	allBytes := make([]byte, 256)
	for i := range allBytes {
		allBytes[i] = byte(i)
	}
	wrapped := base64.StdEncoding.EncodeToString([]byte(password))
	userData := encode(g, userdata.Node{
		Config: []userdata.Setting{
			{Key: "token", Value: userdata.Secret(password)},
			{Key: "node-name", Value: userdata.String("{{ v1.region }}")},
		},
		Files: []userdata.File{
			{Path: "/bytes", Content: allBytes, Verbatim: true},
			{Path: "/verbatim", Content: []byte(password), Verbatim: true},
			{Path: "/base64", Content: []byte(wrapped[:8] + "\n " + wrapped[8:] + "\n"), Encoding: "base64"},
			{Path: "/gzip", Content: gzipped(g, password), Encoding: "gzip", Verbatim: true},
			{Path: "/both", Content: base64.StdEncoding.AppendEncode(nil, gzipped(g, password)), Encoding: "gzip+base64"},
		},
	})
	for _, m := range []machine{startCloudInit(t).write(g, userData), writeWithoutJinja(g, t.TempDir(), userData)} {
		g.Expect(m.read(g, "/bytes")).To(Equal(string(allBytes)))
		for _, path := range []string{"/verbatim", "/base64", "/gzip", "/both"} {
			g.Expect(m.read(g, path)).To(Equal(password), path)
		}
		g.Expect(string(m.k3sConfig(g))).To(ContainSubstring(`"token":"` + password + `"`))
	}
}

func TestAwkwardPaths(t *testing.T) {
	g := NewWithT(t)
	paths := map[string]string{
		"/srv/key: value":      "/srv/key: value",
		"/srv/take #2":         "/srv/take #2",
		"/srv/{#'\"é":          "/srv/{#'\"é",
		"/srv/{{ v1.region }}": "/srv/north",
	}
	var node userdata.Node
	for path := range paths {
		node.Files = append(node.Files, userdata.File{Path: path, Content: []byte("here")})
	}
	cloudInit, userData := startCloudInit(t), encode(g, node)
	for _, m := range []machine{cloudInit.write(g, userData), cloudInit.write(g, encodedAnew(g, userData))} {
		for _, path := range paths {
			g.Expect(m.read(g, path)).To(Equal("here"))
		}
	}
}
