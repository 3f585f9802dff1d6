package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/minio/minio-go/v7"
)

// ErrNotFound is S3's answer that the folder has no such object.
var ErrNotFound = errors.New("no such object")

// watchdog cancels a transfer that has made no progress for the folder's timeout.
// A limit on the whole transfer would fail a large snapshot on a slow link at every attempt.
type watchdog struct {
	timer   *time.Timer
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

func (f *Folder) watch(ctx context.Context) (context.Context, *watchdog) {
	timeout, err := time.ParseDuration(f.Timeout)
	if err != nil || timeout <= 0 {
		timeout = 5 * time.Minute
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no progress for %s", timeout)) })
	return ctx, &watchdog{timer: timer, timeout: timeout, cancel: cancel}
}

func (w *watchdog) progress() { w.timer.Reset(w.timeout) }

// Read is how minio reports an upload's progress.
func (w *watchdog) Read(sent []byte) (int, error) {
	w.progress()
	return len(sent), nil
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// Object reads one object. Reads that follow on from each other share a request. It is not for concurrent use.
type Object struct {
	Size int64
	// Err is the first failure of S3. It tells a broken connection from broken content, whatever a decoder makes of it.
	Err error

	fetch    func(offset int64) (io.ReadCloser, error)
	failure  func(error) error
	watchdog *watchdog
	body     io.ReadCloser
	offset   int64
}

// Open gives an object of the folder, or ErrNotFound.
func (f *Folder) Open(ctx context.Context, name string) (*Object, error) {
	s3, err := f.Client()
	if err != nil {
		return nil, err
	}
	ctx, watchdog := f.watch(ctx)
	key := path.Join(f.Folder, name)
	info, err := s3.StatObject(ctx, f.Bucket, key, minio.StatObjectOptions{})
	if err != nil {
		defer watchdog.stop()
		if minio.ToErrorResponse(err).Code == "NoSuchKey" {
			return nil, ErrNotFound
		}
		return nil, f.Failure("find "+f.Location(name), cmp.Or(context.Cause(ctx), err))
	}
	return &Object{
		Size: info.Size, watchdog: watchdog,
		failure: func(err error) error { return f.Failure("deliver "+f.Location(name), cmp.Or(context.Cause(ctx), err)) },
		fetch: func(offset int64) (io.ReadCloser, error) {
			var options minio.GetObjectOptions
			if offset > 0 {
				options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
			}
			body, _, _, err := minio.Core{Client: s3}.GetObject(ctx, f.Bucket, key, options)
			return body, err
		},
	}, nil
}

// ReadAt implements io.ReaderAt.
func (o *Object) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < 0 || offset >= o.Size {
		return 0, io.EOF
	}
	count := int(min(int64(len(buffer)), o.Size-offset))
	if err := o.fill(buffer[:count], offset); err != nil {
		o.Err = cmp.Or(o.Err, o.failure(err))
		o.closeBody()
		return 0, o.Err
	}
	if count < len(buffer) {
		return count, io.EOF
	}
	return count, nil
}

func (o *Object) fill(buffer []byte, offset int64) error {
	if o.body == nil || offset != o.offset {
		o.closeBody()
		body, err := o.fetch(offset)
		if err != nil {
			return err
		}
		o.body = body
	}
	_, err := io.ReadFull(o.body, buffer)
	o.offset = offset + int64(len(buffer))
	o.watchdog.progress()
	return err
}

func (o *Object) closeBody() {
	if o.body != nil {
		_ = o.body.Close()
		o.body = nil
	}
}

// Close ends the request, if one is open.
func (o *Object) Close() {
	o.closeBody()
	o.watchdog.stop()
}

// PutStaged uploads a file as the copy for a restore.
func (f *Folder) PutStaged(ctx context.Context, id, file string) error {
	s3, err := f.Client()
	if err != nil {
		return err
	}
	ctx, watchdog := f.watch(ctx)
	defer watchdog.stop()
	// One part at a time, since each may be held in memory.
	options := minio.PutObjectOptions{NumThreads: 1, DisableContentSha256: true, Progress: watchdog}
	if _, err := s3.FPutObject(ctx, f.Bucket, f.StagedKey(id), file, options); err != nil {
		return f.Failure("store the checked copy", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}
