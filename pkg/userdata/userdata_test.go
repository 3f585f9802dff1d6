package userdata_test

import (
	"bytes"
	"compress/gzip"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

func TestBuildRefuses(t *testing.T) {
	const private = "hunter2"
	var huge bytes.Buffer
	packer := gzip.NewWriter(&huge)
	_, err := packer.Write(make([]byte, 16<<20+1))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(packer.Close()).To(Succeed())

	type change func(*userdata.Node)
	files := func(files ...userdata.File) change { return func(n *userdata.Node) { n.Files = files } }
	config := func(settings ...userdata.Setting) change { return func(n *userdata.Node) { n.Config = settings } }
	for name, c := range map[string]struct {
		change change
		want   string
	}{
		"config.yaml":         {files(userdata.File{Path: "/etc/rancher//k3s/./config.yaml"}), `/etc/rancher/k3s/config.yaml\.d`},
		"our script":          {files(userdata.File{Path: "/etc/kthrees/bootstrap.sh"}), `choose another path`},
		"relative path":       {files(userdata.File{Path: "etc/a"}), `"etc/a".*absolute`},
		"directory":           {files(userdata.File{Path: "/etc/"}), `"/etc/".*name a file`},
		"repeated path":       {files(userdata.File{Path: "/a"}, userdata.File{Path: "//a"}), `"//a".*twice`},
		"owner":               {files(userdata.File{Path: "/a", Owner: "a:b:c"}), `"/a".*owner`},
		"symbolic mode":       {files(userdata.File{Path: "/a", Permissions: "u+x"}), `"/a".*octal`},
		"mode too large":      {files(userdata.File{Path: "/a", Permissions: "10644"}), `"/a".*octal`},
		"encoding":            {files(userdata.File{Path: "/a", Encoding: "zip"}), `"/a".*encoding`},
		"bad base64":          {files(userdata.File{Path: "/a", Encoding: "base64", Content: []byte(private + "!")}), `"/a".*not base64`},
		"bad gzip":            {files(userdata.File{Path: "/a", Encoding: "gzip", Content: []byte(private)}), `"/a".*not gzip`},
		"truncated gzip":      {files(userdata.File{Path: "/a", Encoding: "gzip", Content: huge.Bytes()[:99]}), `"/a".*not gzip`},
		"huge gzip":           {files(userdata.File{Path: "/a", Encoding: "gzip", Content: huge.Bytes()}), `"/a".*16 MiB`},
		"hyphen in a file":    {files(userdata.File{Path: "/a", Content: []byte("{{ ds.meta_data.my-" + private + " }}")}), `"/a".*hyphen`},
		"hyphen in a setting": {config(userdata.Setting{Key: "node-name", Value: userdata.String("{{ v1.local-hostname }}")}), `"node-name".*hyphen`},
		"binary setting":      {config(userdata.Setting{Key: "token", Value: userdata.Secret(private + "\xff")}), `"token".*UTF-8`},
		"bad key":             {config(userdata.Setting{Key: "a: b"}), `"a: b".*flag`},
		"repeated key":        {config(userdata.Setting{Key: "debug"}, userdata.Setting{Key: "debug"}), `"debug".*twice`},
		"NUL in a command":    {func(n *userdata.Node) { n.PreCommands = []string{"true", private + "\x00"} }, `preK3sCommands\[1\]`},
		"binary command":      {func(n *userdata.Node) { n.PostCommands = []string{private + "\xff"} }, `postK3sCommands\[0\]`},
		"no role":             {func(n *userdata.Node) { n.Role = "" }, `role`},
		"no version":          {func(n *userdata.Node) { n.Version = "" }, `version is needed`},
		"odd version":         {func(n *userdata.Node) { n.Version = "v1 two" }, `not a k3s tag`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			node := userdata.Node{Role: userdata.Server, Version: "v1.35.1+k3s1"}
			c.change(&node)
			_, err := userdata.Build(node)
			g.Expect(err).To(MatchError(MatchRegexp(c.want)))
			g.Expect(err.Error()).NotTo(ContainSubstring(private))
		})
	}
}

func TestAirGapDefaultsToOptInstall(t *testing.T) {
	g := NewWithT(t)
	document, err := userdata.Build(userdata.Node{Role: userdata.Agent, AirGapped: true})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(document.Commands).To(ConsistOf(HaveField("Unrendered()", ContainSubstring("install agent '/opt/install.sh'"))))
}

func TestConfigYAMLKeepsZeroValues(t *testing.T) {
	g := NewWithT(t)
	config, err := userdata.ConfigYAML([]userdata.Setting{
		{Key: "selinux", Value: userdata.Bool(false)},
		{Key: "lb-server-port", Value: userdata.Int(0)},
		{Key: "pause-image", Value: userdata.String("")},
		{Key: "disable", Value: userdata.List()},
		{Key: "node-label+", Value: userdata.List("")},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Unrendered()).To(Equal("selinux: false\nlb-server-port: 0\npause-image: \"\"\ndisable: []\nnode-label+:\n- \"\"\n"))
}

func TestEmptyConfigYAMLCanBeAppendedTo(t *testing.T) {
	g := NewWithT(t)
	config, err := userdata.ConfigYAML(nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Unrendered()).To(BeEmpty())
}
