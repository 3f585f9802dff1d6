package main

import (
	"archive/tar"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
)

func TestEachArchitectureGetsItsOwnBinary(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	out := filepath.Join(dir, "image")
	archs := []string{"amd64", "arm64"}
	binaries := make([]string, len(archs))
	for i, arch := range archs {
		g.Expect(os.WriteFile(filepath.Join(dir, arch), []byte("code for "+arch), 0o600)).To(Succeed())
		binaries[i] = arch + "=" + filepath.Join(dir, arch)
	}

	extra := filepath.Join(dir, "tools")
	g.Expect(os.Mkdir(extra, 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(extra, "arm"), []byte("a tool"), 0o600)).To(Succeed())

	g.Expect(write("localhost/test:v1", out, "7:7", extra, binaries)).To(Succeed())

	root := must(layout.ImageIndexFromPath(out + ".oci"))
	index := must(root.ImageIndex(must(root.IndexManifest()).Manifests[0].Digest))
	manifests := must(index.IndexManifest()).Manifests
	g.Expect(manifests).To(HaveLen(len(archs)))
	for i, arch := range archs {
		g.Expect(manifests[i].Platform.Architecture).To(Equal(arch))
		image := must(tarball.ImageFromPath(out+"-"+arch+".tar", nil))
		g.Expect(image.ConfigName()).To(Equal(must(must(index.Image(manifests[i].Digest)).ConfigName())))

		config := must(image.ConfigFile())
		g.Expect(config.Architecture).To(Equal(arch))
		g.Expect(config.Config.User).To(Equal("7:7"))
		files := tar.NewReader(mutate.Extract(image))
		g.Expect(config.Config.Entrypoint).To(ConsistOf("/" + must(files.Next()).Name))
		g.Expect(io.ReadAll(files)).To(BeEquivalentTo("code for " + arch))
		g.Expect(files.Next()).To(HaveField("Name", "tools/arm"))
		g.Expect(io.ReadAll(files)).To(BeEquivalentTo("a tool"))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
