// Package manifest reads YAML as kubectl and the API server would, without either.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// MaxSize bounds a file.
const MaxSize = 16 << 20

// Read adds every document of a file, which is YAML or JSON.
func (f *File) Read(input io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(encoding.Nop.NewDecoder())), MaxSize+1))
	if err != nil {
		return err
	}
	if len(text) > MaxSize {
		return fmt.Errorf("is larger than %d MiB; split it by cluster", MaxSize>>20)
	}
	// Files that were joined into one each bring their own mark.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	if bytes.Contains(text, []byte("\r---")) {
		return errors.New("ends its lines with CR alone, at which kubectl does not split documents; save it with LF or CRLF")
	}
	documents, err := split(text)
	if err != nil {
		return err
	}
	before := len(f.Documents)
	for _, document := range documents {
		var value any
		if err = utiljson.Unmarshal(document, &value); err == nil {
			err = f.addValue(value)
		}
		if err != nil {
			return fmt.Errorf("object %d: %w", len(f.Documents)-before+1, err)
		}
	}
	return nil
}

// split gives each document as JSON, by kubectl's own decoder.
func split(text []byte) (documents []json.RawMessage, err error) {
	const lookAhead = 4096
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), lookAhead); err == nil; {
		var document json.RawMessage
		if err = decoder.Decode(&document); len(document) > 0 {
			documents = append(documents, document)
		}
	}
	problem := checkSyntax(text)
	if !errors.Is(err, io.EOF) {
		return nil, cmp.Or(problem, err)
	}
	// Several JSON objects in a row are no YAML, but each of them is.
	if problem != nil && len(documents) > 0 && bytes.HasPrefix(bytes.TrimSpace(text), documents[0]) {
		problem = nil
		for _, document := range documents {
			problem = cmp.Or(problem, checkSyntax(document))
		}
	}
	return documents, problem
}

var unquotedTemplate = regexp.MustCompile(`[:-] +\{[{%]`)

// checkSyntax reads the file as one stream, so that line numbers are the file's.
func checkSyntax(text []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	for {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && unquotedTemplate.Match(text) {
			return fmt.Errorf("%w; if a value starts with {{ or {%%, put the template in quotes", err)
		} else if err != nil {
			return err
		}
		if err := checkKeys(&document); err != nil {
			return err
		}
	}
}

// checkKeys finds a repeated key, whose first value kubectl drops in silence, and a template that YAML takes for a map.
func checkKeys(node *yamlv3.Node) error {
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Kind == yamlv3.MappingNode {
			return fmt.Errorf("line %d: YAML reads {{ }} as a map; put the template in quotes", child.Line)
		}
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

func (f *File) addValue(value any) error {
	fields, isObject := value.(map[string]any)
	switch {
	case value == nil, isObject && len(fields) == 0:
		return nil
	case !isObject:
		return errors.New("is not a Kubernetes object; give it apiVersion and kind")
	}
	if items, isList := fields["items"].([]any); isList {
		for _, item := range items {
			if err := f.addValue(item); err != nil {
				return err
			}
		}
		return nil
	}
	document, err := decode(fields)
	if err != nil {
		return err
	}
	return f.Add(document)
}
