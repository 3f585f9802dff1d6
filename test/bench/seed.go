package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/test/internal/testbed"
)

// Bringing thousands of clusters up takes hours, so most are copies of a settled one, written straight to etcd.
// A copy shares its original's CAs and tokens. It has its own names, UIDs, endpoint and keys for the link.

func openStorage(bed *testbed.Bed) (*clientv3.Client, error) {
	directory := filepath.Join(bed.Dir, "k3s/server/tls/etcd")
	config, err := rest.TLSConfigFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CAFile: directory + "/server-ca.crt", CertFile: directory + "/client.crt", KeyFile: directory + "/client.key",
	}})
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{Endpoints: []string{"https://127.0.0.1:2379"}, TLS: config, Logger: zap.NewNop()})
}

// original is a settled cluster, as etcd holds it.
type original struct {
	*site
	// objects has each as JSON by its key, but for the Secrets, whose data is encoded.
	objects map[string]string
	// bare has the same without their managed fields.
	bare     map[string]string
	secrets  map[string]*corev1.Secret
	machines []clusterv1.Machine
	uids     []string
}

var (
	uidField     = regexp.MustCompile(`"uid":"([0-9a-f-]{36})"`)
	createdField = regexp.MustCompile(`"creationTimestamp":"[^"]+"`)
)

func readOriginal(ctx context.Context, storage *clientv3.Client, s *site) (*original, error) {
	o := &original{site: s, objects: map[string]string{}, bare: map[string]string{}, secrets: map[string]*corev1.Secret{}}
	stored, err := storage.Get(ctx, "/registry/", clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	// KThrees looks more often at a cluster whose servers are new.
	created := `"creationTimestamp":"` + time.Now().AddDate(0, 0, -1).UTC().Format(time.RFC3339) + `"`
	for _, entry := range stored.Kvs {
		key, value := string(entry.Key), entry.Value
		if !strings.Contains(key, "/"+s.name) || strings.HasPrefix(key, "/registry/events/") {
			continue
		}
		if !json.Valid(value) {
			object, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			if secret, ok := object.(*corev1.Secret); ok {
				o.secrets[key] = secret
			}
			if value, err = json.Marshal(object); err != nil {
				return nil, err
			}
		}
		if o.objects[key] = createdField.ReplaceAllString(string(value), created); strings.Contains(key, "/machines/") {
			o.machines = append(o.machines, clusterv1.Machine{})
			if err := json.Unmarshal(value, &o.machines[len(o.machines)-1]); err != nil {
				return nil, err
			}
		}
		bare, err := jsonpatch.MergePatch([]byte(o.objects[key]), []byte(`{"metadata": {"managedFields": null}}`))
		if err != nil {
			return nil, err
		}
		o.bare[key] = string(bare)
		for _, match := range uidField.FindAllSubmatch(value, -1) {
			o.uids = append(o.uids, string(match[1]))
		}
	}
	return o, nil
}

// copyTo stores the objects of another site.
func (o *original) copyTo(ctx context.Context, storage *clientv3.Client, s *site, whole bool) error {
	s.authorities, s.s3Secret, s.leader = o.authorities, o.s3Secret.DeepCopy(), o.leader
	if s.linked {
		s.seed = link.Seed(rand.Text() + rand.Text())[:link.SeedSize]
	}
	pairs := o.replacements(s)
	// The birth record has a digest of the kubeconfig.
	kubeconfig := o.secrets["/registry/secrets/"+namespace+"/"+credentials.SecretName(o.name, credentials.Kubeconfig)].Data
	replacer := strings.NewReplacer(append(pairs, digestAfter(kubeconfig), digestAfter(kubeconfig, pairs...))...)
	for key, value := range s.s3Secret.Data {
		s.s3Secret.Data[key] = []byte(replacer.Replace(string(value)))
	}
	// A transaction has one revision, and a watch that resumes from there would miss the rest of it.
	// So each holds one object of a kind, but for the Secrets, which nothing watches yet.
	transactions, taken := map[int][]clientv3.Op{}, map[string]int{}
	for key, value := range o.objects {
		if !whole {
			value = o.bare[key]
		}
		if secret := o.secrets[key].DeepCopy(); secret != nil {
			var errs []error
			for name, data := range secret.Data {
				replaced, err := replaceIn(data, replacer)
				secret.Data[name], errs = replaced, append(errs, err)
			}
			encoded, err := json.Marshal(secret)
			if err := errors.Join(append(errs, err)...); err != nil {
				return err
			}
			value = string(encoded)
		}
		if value = replacer.Replace(value); o.secrets[key] != nil {
			var err error
			if value, err = inProtobuf(value); err != nil {
				return err
			}
		}
		turn := taken[path.Dir(key)]
		if transactions[turn] = append(transactions[turn], clientv3.OpPut(replacer.Replace(key), value)); o.secrets[key] == nil {
			taken[path.Dir(key)]++
		}
	}
	for turn := range len(transactions) {
		if _, err := storage.Txn(ctx).Then(transactions[turn]...).Commit(); err != nil {
			return err
		}
	}
	return nil
}

// inProtobuf gives a Secret as an API server stores it. In JSON it would be slower to read from etcd than a real one.
func inProtobuf(text string) (string, error) {
	secret := &corev1.Secret{}
	if err := json.Unmarshal([]byte(text), secret); err != nil {
		return "", err
	}
	encoded, err := runtime.Encode(scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion), secret)
	return string(encoded), err
}

// replacements gives pairs of an old text and a new one. What they miss, the managers correct before the measurements begin.
func (o *original) replacements(s *site) []string {
	pairs := []string{o.name, s.name, fmt.Sprint("127.0.0.1:", o.port), fmt.Sprint("127.0.0.1:", s.port), fmt.Sprint(`"port":`, o.port), fmt.Sprint(`"port":`, s.port)}
	for _, uid := range o.uids {
		pairs = append(pairs, uid, string(uuid.NewUUID()))
	}
	for _, machine := range o.machines {
		if applied := machine.Annotations["controlplane.cluster.x-k8s.io/kthrees-applied"]; applied != "" {
			inPlace, _ := json.Marshal([]any{machine.Labels, nil, machine.Spec.Deletion, machine.Spec.Taints, machine.Spec.ReadinessGates})
			pairs = append(pairs, applied, fmt.Sprintf("%.8x", sha256.Sum256(bytes.ReplaceAll(inPlace, []byte(o.name), []byte(s.name)))))
		}
		if entry, linked := link.ParseEntry(machine.Annotations[link.Annotation]); linked {
			pairs = append(pairs, entry.String(), s.seed.Entry(entry.ID, s.gateway.files()).String())
		}
	}
	if ticket := (link.Ticket{Right: link.ReachAPI, Namespace: namespace}); s.linked {
		pairs = append(pairs, o.seed.Sign(ticket), s.seed.Sign(ticket), base64.StdEncoding.EncodeToString(o.seed), base64.StdEncoding.EncodeToString(s.seed))
	}
	return pairs
}

// digestAfter gives the managers' digest of a Secret's data, with these replacements.
func digestAfter(data map[string][]byte, pairs ...string) string {
	replaced, replacer := map[string][]byte{}, strings.NewReplacer(pairs...)
	for key, value := range data {
		replaced[key] = []byte(replacer.Replace(string(value)))
	}
	encoded, _ := json.Marshal(replaced) // It cannot fail.
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// replaceIn also takes the update record, which is compressed.
func replaceIn(data []byte, replacer *strings.Replacer) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return []byte(replacer.Replace(string(data))), nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	plain, readErr := io.ReadAll(reader)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = replacer.WriteString(writer, string(plain))
	err = errors.Join(readErr, err, writer.Close())
	return packed.Bytes(), err
}
