package download

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"
)

// uploadStall is long, since the kernel takes in much at once and then needs its time to send it over a slow link.
const uploadStall = 5 * time.Minute

// errorCode finds all that is told of S3's answer, the rest of which may quote the signature and the key's ID.
var errorCode = regexp.MustCompile(`<Code>([A-Za-z]{1,64})</Code>`)

// Upload puts content at the address of a NewFile, in one request.
func (r *Release) Upload(ctx context.Context, content io.ReaderAt, size int64) error {
	// S3 refuses content that has changed on the way, and a bucket with Object Lock any without this checksum.
	hash := md5.New()
	if _, err := io.Copy(hash, io.NewSectionReader(content, 0, size)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(uploadStall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	body := watchedReader{io.NewSectionReader(content, 0, size), func() { watchdog.Reset(uploadStall) }}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, r.url.String(), body)
	if err != nil {
		return withoutURL(err)
	}
	request.ContentLength = size
	request.Header.Set("Content-MD5", base64.StdEncoding.EncodeToString(hash.Sum(nil)))
	request.Header.Set("Content-Type", "application/zip")

	// Followed, a redirect would become a GET, whose success says nothing.
	client := http.Client{Transport: r.client.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	reason := http.StatusText(response.StatusCode)
	if code := errorCode.FindSubmatch(answer); code != nil {
		reason = string(code[1])
	}
	return fmt.Errorf("the server answered %d %s", response.StatusCode, reason)
}
