package etcdsnapshot

import (
	"bytes"
	"encoding/json"

	"google.golang.org/protobuf/encoding/protowire"
)

// node is what a restore reads of a Node. Kubernetes' own types would multiply the size of kthrees-node.
type node struct {
	Metadata struct{ Labels, Annotations map[string]string }
	Status   struct {
		NodeInfo struct{ KubeletVersion string }
	}
}

// protobufMagic starts an object that the API server stored as protobuf. An envelope follows, which holds the object.
const protobufMagic = "k8s\x00"

// The numbers of the fields, which Kubernetes never changes.
const (
	envelopeObject         = 2
	nodeMetadata           = 1
	nodeStatus             = 3
	metadataLabels         = 11
	metadataAnnotations    = 12
	statusNodeInfo         = 7
	nodeInfoKubeletVersion = 7
	entryKey               = 1
	entryValue             = 2
)

func decodeNode(stored []byte) (decoded node, ok bool) {
	envelope, isProtobuf := bytes.CutPrefix(stored, []byte(protobufMagic))
	if !isProtobuf {
		err := json.Unmarshal(stored, &decoded)
		return decoded, err == nil
	}
	object := message(envelope).field(envelopeObject)
	metadata := object.field(nodeMetadata)
	decoded.Metadata.Labels, decoded.Metadata.Annotations = metadata.stringMap(metadataLabels), metadata.stringMap(metadataAnnotations)
	decoded.Status.NodeInfo.KubeletVersion = string(object.field(nodeStatus).field(statusNodeInfo).field(nodeInfoKubeletVersion))
	return decoded, metadata != nil
}

// message is an encoded protobuf message. A malformed one has no fields.
type message []byte

// repeated gives every value of a field that holds strings or messages.
func (m message) repeated(wanted protowire.Number) (values []message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return nil
		}
		if number == wanted && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(m)
			value, _ := protowire.ConsumeBytes(m[tagSize:])
			values = append(values, value)
		}
		m = m[size:]
	}
	return values
}

func (m message) field(number protowire.Number) message {
	if values := m.repeated(number); len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

func (m message) stringMap(number protowire.Number) map[string]string {
	entries := map[string]string{}
	for _, entry := range m.repeated(number) {
		entries[string(entry.field(entryKey))] = string(entry.field(entryValue))
	}
	return entries
}
