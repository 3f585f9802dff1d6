package bucket

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// Source gives a link by which a node fetches a snapshot as k3s stored it. The error wraps ErrNotFound if there is no such snapshot.
func (f *Folder) Source(ctx context.Context, name string, valid time.Duration) (*nodeplan.Source, error) {
	object, err := f.Open(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("%s: %w", f.Location(name), err)
	} else if err != nil {
		return nil, err
	}
	object.Close()
	s3, err := f.Client()
	if err != nil {
		return nil, err
	}
	link, err := s3.PresignedGetObject(ctx, f.Bucket, path.Join(f.Folder, name), valid, nil)
	if err != nil {
		return nil, f.Failure("sign a link", err)
	}
	return &nodeplan.Source{URL: link.String(), CA: f.CA, Insecure: f.SkipVerify, Proxy: f.Proxy}, nil
}
