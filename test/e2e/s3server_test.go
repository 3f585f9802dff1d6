package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	bucketName = "snapshots"
	secretKey  = "bucket-secret"

	// ownKey is the specs' own. Of firstKey and secondKey, one has rights at a time.
	ownKey, firstKey, secondKey = "spec-key", "first-key", "second-key"
)

// s3Server is SeaweedFS on a host of its own. It checks signatures and presigned links.
type s3Server struct {
	host    host
	address string
	client  *minio.Client
	// accessKey is the one that has rights.
	accessKey string
}

func startS3Server(ctx context.Context) *s3Server {
	GinkgoHelper()
	s := &s3Server{host: createHost(ctx, fmt.Sprintf("s3-%d", os.Getpid()), nodeImage(ctx, lab.version))}
	mustRun(ctx, "docker", "cp", mustRun(ctx, lab.script, "s3-server"), string(s.host)+":/usr/local/bin/")
	s.writeIdentities(ctx, firstKey)
	s.host.start(ctx)
	s.host.sh(ctx, `mkdir /var/s3
		systemd-run weed server -dir=/var/s3 -ip=127.0.0.1 -master.volumeSizeLimitMB=256 -volume.max=64 -master.telemetry=false -filer
		systemd-run --unit=s3 --property=KillSignal=SIGKILL weed s3 -filer=127.0.0.1:8888 -ip.bind=0.0.0.0 -config=/etc/s3.json`)
	s.address = net.JoinHostPort(s.host.address(ctx), "8333")
	s.client = s.clientFor(ownKey)
	Eventually(ctx, func() error { return s.client.MakeBucket(ctx, bucketName, minio.MakeBucketOptions{}) }).Should(Succeed())
	return s
}

func (s *s3Server) clientFor(accessKey string) *minio.Client {
	GinkgoHelper()
	client, err := minio.New(s.address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1"})
	Expect(err).NotTo(HaveOccurred())
	return client
}

// admitOnly takes the rights from the other key.
func (s *s3Server) admitOnly(ctx context.Context, accessKey string) {
	GinkgoHelper()
	revoked := s.clientFor(s.accessKey)
	s.writeIdentities(ctx, accessKey)
	s.host.sh(ctx, "systemctl restart s3")
	Eventually(ctx, func() error {
		_, err := revoked.BucketExists(ctx, bucketName)
		return err
	}).Should(MatchError(ContainSubstring("Access Denied")))
}

func (s *s3Server) writeIdentities(ctx context.Context, admitted string) {
	GinkgoHelper()
	type identity struct {
		Name        string              `json:"name"`
		Credentials []map[string]string `json:"credentials"`
		Actions     []string            `json:"actions"`
	}
	rights := map[string][]string{ownKey: {"Admin"}, admitted: {"Read:" + bucketName, "Write:" + bucketName, "List:" + bucketName}}
	var identities []identity
	for _, key := range []string{ownKey, firstKey, secondKey} {
		identities = append(identities, identity{key, []map[string]string{{"accessKey": key, "secretKey": secretKey}}, rights[key]})
	}
	config, err := json.Marshal(map[string][]identity{"identities": identities})
	Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(GinkgoT().TempDir(), "s3.json")
	Expect(os.WriteFile(path, config, 0o600)).To(Succeed())
	mustRun(ctx, "docker", "cp", path, string(s.host)+":/etc/")
	s.accessKey = admitted
}
