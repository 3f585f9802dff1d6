package snapshots

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/kthrees/cluster-api-k3s/internal/bucket"
	"github.com/kthrees/cluster-api-k3s/pkg/userdata"
)

// Stored is a snapshot in the bucket.
type Stored struct {
	Name string
	Size int64
	Time time.Time
}

func (p *Place) folder() *bucket.Folder { return (*bucket.Folder)(p) }

// List gives the cluster's snapshots, oldest first.
func (p *Place) List(ctx context.Context) ([]Stored, error) {
	s3, err := p.folder().Client()
	if err != nil {
		return nil, err
	}
	var all []Stored
	for object := range s3.ListObjects(ctx, p.Bucket, minio.ListObjectsOptions{Prefix: p.folder().Prefix()}) {
		if object.Err != nil {
			return nil, p.folder().Failure("list "+p.Location(""), object.Err)
		}
		if !strings.HasSuffix(object.Key, "/") {
			all = append(all, Stored{Name: path.Base(object.Key), Size: object.Size, Time: object.LastModified})
		}
	}
	slices.SortFunc(all, func(a, b Stored) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Name, b.Name)) })
	return all, nil
}

// Download gives what a server needs to fetch the staged snapshot. It contacts nothing.
func (p *Place) Download(ctx context.Context, id, sha256 string, lifetime time.Duration) (*userdata.Restore, error) {
	s3, err := p.folder().Client()
	if err != nil {
		return nil, err
	}
	link, err := s3.PresignedGetObject(ctx, p.Bucket, p.folder().StagedKey(id), lifetime, nil)
	if err != nil {
		return nil, p.folder().Failure("sign a link", err)
	}
	return &userdata.Restore{URL: link.String(), SHA256: sha256, CA: p.CA, Proxy: p.Proxy, SkipVerify: p.SkipVerify}, nil
}

// Unstage deletes the staged snapshot, which also ends its link.
func (p *Place) Unstage(ctx context.Context, id string) error {
	s3, err := p.folder().Client()
	if err == nil {
		err = s3.RemoveObject(ctx, p.Bucket, p.folder().StagedKey(id), minio.RemoveObjectOptions{})
	}
	if err != nil {
		return p.folder().Failure("delete "+p.folder().StagedKey(id), err)
	}
	return nil
}
