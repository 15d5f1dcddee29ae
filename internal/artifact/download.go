package artifact

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/sluice-operator/sluice/internal/panics"
)

// Open starts a download, under the same allow-list, headers and credentials as Probe. The caller closes the body.
// Every failure of Open or of a read is an *Error. The body returns io.EOF only after a whole zip archive.
func (c *Client) Open(ctx context.Context, request Request) (io.ReadCloser, error) {
	d := &download{uri: Redact(request.URI), limits: c.limits}
	t, err := c.allowList.admit(request.Namespace, request.URI)
	if err != nil {
		return nil, &Error{URI: d.uri, Result: resultOf(err)}
	}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.stall = time.AfterFunc(c.limits.stallTime, func() {
		d.cancel(Errorf(Inconclusive, "sent nothing for %s", c.limits.stallTime))
	})
	d.deadline = time.AfterFunc(c.limits.downloadTime, func() {
		d.cancel(Errorf(Inconclusive, "was still being downloaded after %s", c.limits.downloadTime))
	})
	if err := d.start(c, t, request.Headers); err != nil {
		defer d.Close()
		return nil, d.describeError(err)
	}
	d.stall.Stop()
	return d, nil
}

type download struct {
	uri    string
	limits limits

	ctx             context.Context
	cancel          context.CancelCauseFunc
	stall, deadline *time.Timer

	body     part
	received int64
	// head and tail show at the end whether a whole archive has arrived. Without a Content-Length, nothing else reveals
	// that it was cut short.
	head []byte
	tail bytes.Buffer
	// err is what every further read returns, once one has failed or reached the end.
	err error
}

func (d *download) start(c *Client, t target, headers map[string]string) error {
	from, err := c.source(d.ctx, t, headers)
	if err != nil {
		return err
	}
	d.body, err = from.read(d.ctx, 0, toEnd)
	if err != nil {
		return err
	}
	return d.checkSize(d.body.size)
}

func (d *download) checkSize(size int64) error {
	if size > d.limits.downloadBytes {
		return Errorf(Inconclusive, "is larger than the %d MiB that Sluice downloads", d.limits.downloadBytes>>20)
	}
	return nil
}

// Read runs on a goroutine of the HTTP transport that uploads the jar, where a panic would end the process.
func (d *download) Read(p []byte) (n int, _ error) {
	if d.err != nil {
		return 0, d.err
	}
	d.err = panics.Catch(func() (err error) {
		n, err = d.read(p)
		return err
	})
	if d.err != nil && !errors.Is(d.err, io.EOF) {
		d.err = d.describeError(d.err)
	}
	return n, d.err
}

func (d *download) read(p []byte) (int, error) {
	// The stall timer runs only during a read, so that a slow consumer does not look like a stalled server.
	d.stall.Reset(d.limits.stallTime)
	n, err := d.body.Read(p)
	d.stall.Stop()
	d.remember(p[:n])
	if err := d.checkSize(d.received); err != nil {
		return n, err
	}
	if errors.Is(err, io.EOF) {
		return n, d.finish()
	}
	return n, err
}

func (d *download) remember(data []byte) {
	const sniffBytes = 512
	d.received += int64(len(data))
	d.head = append(d.head, data[:min(len(data), sniffBytes-len(d.head))]...)
	d.tail.Write(data)
	d.tail.Next(max(0, d.tail.Len()-tailBytes)) // Drops all but the last tailBytes.
}

// finish returns io.EOF if a whole archive has arrived.
func (d *download) finish() error {
	switch {
	case d.received < d.body.size:
		return io.ErrUnexpectedEOF
	case findEnd(d.tail.Bytes()) < 0:
		return &Error{Result: resultFromHead(d.head, errNoDirectory).Result}
	}
	return io.EOF
}

func (d *download) describeError(err error) error {
	if cause := context.Cause(d.ctx); cause != nil {
		err = cause
	}
	return &Error{URI: d.uri, Result: resultOf(err)}
}

func (d *download) Close() error {
	d.stall.Stop()
	d.deadline.Stop()
	d.cancel(nil)
	if d.body.ReadCloser == nil {
		return nil
	}
	if err := d.body.Close(); err != nil {
		return &Error{URI: d.uri, Result: resultOf(err)}
	}
	return nil
}
