package bucket

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// Target gives a link by which a node stores one object in the folder.
func (f *Folder) Target(ctx context.Context, name string, valid time.Duration) (*nodeplan.Source, error) {
	s3, err := f.Client()
	if err != nil {
		return nil, err
	}
	link, err := s3.PresignedPutObject(ctx, f.Bucket, path.Join(f.Folder, name), valid)
	if err != nil {
		return nil, f.Failure("sign a link", err)
	}
	return &nodeplan.Source{URL: link.String(), CA: f.CA, Insecure: f.SkipVerify, Proxy: f.Proxy}, nil
}

// Names lists the objects of the folder itself that start with the prefix.
func (f *Folder) Names(ctx context.Context, prefix string) (names []string, _ error) {
	s3, err := f.Client()
	if err != nil {
		return nil, err
	}
	for object := range s3.ListObjects(ctx, f.Bucket, minio.ListObjectsOptions{Prefix: f.Prefix() + prefix}) {
		if object.Err != nil {
			return nil, f.Failure("list "+f.Location(""), object.Err)
		}
		if name := strings.TrimPrefix(object.Key, f.Prefix()); !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names, ctx.Err()
}

// Remove deletes an object of the folder, if it exists.
func (f *Folder) Remove(ctx context.Context, name string) error {
	s3, err := f.Client()
	if err == nil {
		err = s3.RemoveObject(ctx, f.Bucket, path.Join(f.Folder, name), minio.RemoveObjectOptions{})
	}
	if err != nil {
		return f.Failure("delete "+f.Location(name), err)
	}
	return nil
}
