// crddiff fails if a set of CRDs refuses or changes an object that an older set accepted.
//
// Usage: crddiff OLD NEW, each a glob pattern of files that hold one CRD.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: crddiff OLD NEW, each a glob pattern")
	}
	old, oldErr := read(args[0])
	current, currentErr := read(args[1])
	if err := errors.Join(oldErr, currentErr); err != nil {
		return err
	}
	if found := compare(old, current); len(found) > 0 {
		return errors.New(strings.Join(found, "\n"))
	}
	return nil
}

func read(pattern string) ([]apiextensionsv1.CustomResourceDefinition, error) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return nil, errors.Join(fmt.Errorf("no file matches %s", pattern), err)
	}
	crds := make([]apiextensionsv1.CustomResourceDefinition, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := yaml.UnmarshalStrict(text, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return crds, nil
}
