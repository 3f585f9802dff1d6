// Image packs a static binary, built for one or more architectures, into container images without Docker.
//
//	image -name REPOSITORY:TAG -out PREFIX [-directory DIRECTORY] ARCH=BINARY...
//
// It writes PREFIX-ARCH.tar for `docker load` or `ctr images import`, and the OCI layout
// PREFIX.oci, which holds one multi-architecture image to push.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const entrypoint = "manager"

func main() {
	reference := flag.String("name", "", "image name, with its tag")
	out := flag.String("out", "", "path prefix of the files to write")
	user := flag.String("user", "65532:65532", "user and group that the binary runs as")
	directory := flag.String("directory", "", "directory whose files every image holds, under its last name")
	flag.Parse()
	if err := write(*reference, *out, *user, *directory, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func write(reference, out, user, extra string, binaries []string) error {
	if out == "" || len(binaries) == 0 {
		return errors.New("usage: image -name REPOSITORY:TAG -out PREFIX ARCH=BINARY [ARCH=BINARY]")
	}
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(out + ".oci"); err != nil {
		return err
	}
	directory, err := layout.Write(out+".oci", empty.Index)
	if err != nil {
		return err
	}

	var index v1.ImageIndex = empty.Index
	for _, binary := range binaries {
		arch, path, ok := strings.Cut(binary, "=")
		if !ok {
			return fmt.Errorf("%q is not ARCH=BINARY", binary)
		}
		platform := v1.Platform{OS: "linux", Architecture: arch}
		image, err := build(platform, path, user, extra)
		if err != nil {
			return fmt.Errorf("packing %s: %w", path, err)
		}
		if err := tarball.WriteToFile(out+"-"+arch+".tar", tag, image); err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return directory.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"org.opencontainers.image.ref.name": tag.TagStr(),
		"io.containerd.image.name":          reference,
	}))
}

// build records no time, so the same binary always gives the same digest.
func build(platform v1.Platform, path, user, extra string) (v1.Image, error) {
	files := map[string]string{entrypoint: path}
	if extra != "" {
		entries, err := os.ReadDir(extra)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			files[filepath.Base(extra)+"/"+entry.Name()] = filepath.Join(extra, entry.Name())
		}
	}
	layer, err := layerOf(files)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{"/" + entrypoint}, User: user},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// layerOf packs files, which are given by their names in the image.
func layerOf(files map[string]string) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[name])
		if err != nil {
			return nil, err
		}
		if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o555, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
