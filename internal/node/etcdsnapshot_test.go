package node_test

import (
	"archive/zip"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// snapshotRevision is the highest in a snapshot.
const snapshotRevision = 2

// snapshot gives one of a cluster with one server, taken under the given password.
func (h *etcdHost) snapshot(password string) string {
	server := corev1.Node{}
	server.Name, server.Labels = "one", map[string]string{"node-role.kubernetes.io/control-plane": "true"}
	server.Status.NodeInfo.KubeletVersion = oldVersion
	raw, err := server.Marshal()
	h.Expect(err).NotTo(HaveOccurred())
	stored, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "Node"}, Raw: raw}).Marshal()
	h.Expect(err).NotTo(HaveOccurred())

	path := filepath.Join(h.t.TempDir(), "db")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true})
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(errors.Join(db.Update(func(tx *bbolt.Tx) error {
		h.Expect(tx.CreateBucket([]byte("meta"))).Error().NotTo(HaveOccurred())
		keys, err := tx.CreateBucket([]byte("key"))
		for i, entry := range [snapshotRevision]mvccpb.KeyValue{
			{Key: []byte("/bootstrap/" + sum(password)[:12]), Value: h.bootstrapData(password)},
			{Key: []byte("/registry/minions/one"), Value: append([]byte("k8s\x00"), stored...)},
		} {
			entry.CreateRevision, entry.ModRevision, entry.Version = int64(i+1), int64(i+1), 1
			value, marshalErr := entry.Marshal()
			err = errors.Join(err, marshalErr, keys.Put(append(binary.BigEndian.AppendUint64(nil, uint64(i+1)), "_\x00\x00\x00\x00\x00\x00\x00\x00"...), value))
		}
		return err
	}), db.Close())).To(Succeed())
	database, err := os.ReadFile(path)
	h.Expect(err).NotTo(HaveOccurred())
	checksum := sha256.Sum256(database)
	return string(database) + string(checksum[:])
}

// bootstrapData is sealed as k3s seals the files that its servers share.
func (h *etcdHost) bootstrapData(password string) []byte {
	const salt = "0123456789abcdef"
	files, _ := json.Marshal(map[string]any{"PasswdFile": map[string]any{
		"Timestamp": longAgo, "Content": []byte(password + ",node,node,k3s:agent\n" + password + ",server,server,k3s:server\n"),
	}})
	key, err := pbkdf2.Key(sha1.New, password, []byte(salt), 4096, 32)
	h.Expect(err).NotTo(HaveOccurred())
	block, err := aes.NewCipher(key)
	h.Expect(err).NotTo(HaveOccurred())
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	h.Expect(err).NotTo(HaveOccurred())
	return []byte(salt + ":" + base64.StdEncoding.EncodeToString(gcm.Seal(nil, nil, files, nil)))
}

func (h *etcdHost) zipped(content string) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	file, err := archive.Create("snapshot")
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(file.Write([]byte(content))).Error().NotTo(HaveOccurred())
	h.Expect(archive.Close()).To(Succeed())
	return buffer.String()
}
