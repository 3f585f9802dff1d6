// Package manifest reads YAML as kubectl and the API server would, without either.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// MaxSize bounds a file.
const MaxSize = 16 << 20

// Read reads every document of a file.
func Read(input io.Reader) (*File, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(encoding.Nop.NewDecoder())), MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxSize {
		return nil, fmt.Errorf("is larger than %d MiB; split it by cluster", MaxSize>>20)
	}
	// Files that were joined into one each bring their own mark.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	if bytes.Contains(text, []byte("\r---")) {
		return nil, errors.New("ends its lines with CR alone, at which kubectl does not split documents; save it with LF or CRLF")
	}
	if err := checkSyntax(text); err != nil {
		return nil, err
	}

	file := &File{}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		switch {
		case errors.Is(err, io.EOF) && len(file.Documents) == 0:
			return nil, errors.New("holds no object")
		case errors.Is(err, io.EOF):
			return file, nil
		case err != nil:
			return nil, err
		}
		if err := file.addYAML(document); err != nil {
			return nil, fmt.Errorf("object %d: %w", len(file.Documents)+1, err)
		}
	}
}

// checkSyntax reads the file as one stream, so that line numbers are the file's.
func checkSyntax(text []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	for {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := checkKeys(&document); err != nil {
			return err
		}
	}
}

// checkKeys finds a repeated key, whose first value kubectl drops in silence.
func checkKeys(node *yamlv3.Node) error {
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Kind == yamlv3.ScalarNode && child.Value != "<<" {
			if first, repeated := lines[child.Value]; repeated {
				return fmt.Errorf("line %d: the key %q repeats that of line %d, whose value would be lost; merge the two", child.Line, child.Value, first)
			}
			lines[child.Value] = child.Line
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) addYAML(document []byte) error {
	encoded, err := yaml.YAMLToJSON(document)
	if err != nil {
		return err
	}
	var value any
	if err := utiljson.Unmarshal(encoded, &value); err != nil {
		return err
	}
	return f.add(value)
}

func (f *File) add(value any) error {
	fields, isObject := value.(map[string]any)
	switch {
	case value == nil, isObject && len(fields) == 0:
		return nil
	case !isObject:
		return errors.New("is not a Kubernetes object; give it apiVersion and kind")
	}
	if items, isList := fields["items"].([]any); isList {
		for _, item := range items {
			if err := f.add(item); err != nil {
				return err
			}
		}
		return nil
	}
	document, err := decode(fields)
	if err != nil {
		return err
	}
	if document.Object != nil && document.Key.Name != "" && slices.ContainsFunc(f.Documents, func(d *Document) bool { return d.Kind == document.Kind && d.Key == document.Key }) {
		return fmt.Errorf("%s is in the file twice, and the first would be lost; keep one", document)
	}
	f.Documents = append(f.Documents, document)
	return nil
}
