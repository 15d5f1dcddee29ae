package artifact

import (
	"bytes"
	"context"
	"io"
)

// toEnd as a length asks for a whole jar.
const toEnd = -1

var errChanged = Errorf(Inconclusive, "changed while it was being read")

// source is a jar that can be read in parts.
type source interface {
	read(ctx context.Context, offset, length int64) (part, error)
}

// part is the answer to a read.
type part struct {
	io.ReadCloser
	// size is that of the whole jar, or -1 if it is unknown.
	size int64
	// whole is set if the server sends the whole jar, whichever range was asked for.
	whole bool
}

// prefetched is a jar whose first and last bytes are in memory. It asks the source only for other parts.
type prefetched struct {
	source
	size       int64
	head, tail []byte
}

func (p *prefetched) section(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if offset < 0 || length < 0 || offset > p.size || length > p.size-offset {
		return nil, errDamaged
	}
	if length == 0 || offset+length <= int64(len(p.head)) {
		return io.NopCloser(io.NewSectionReader(bytes.NewReader(p.head), offset, length)), nil
	}
	if start := offset - (p.size - int64(len(p.tail))); start >= 0 {
		return io.NopCloser(bytes.NewReader(p.tail[start : start+length])), nil
	}
	got, err := p.read(ctx, offset, length)
	if err != nil {
		return nil, err
	}
	if got.whole || got.size != p.size {
		got.Close()
		return nil, errChanged
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(got, length), got}, nil
}

func (p *prefetched) bytes(ctx context.Context, offset, length int64) ([]byte, error) {
	section, err := p.section(ctx, offset, length)
	if err != nil {
		return nil, err
	}
	defer section.Close()
	data := make([]byte, length)
	_, err = io.ReadFull(section, data)
	return data, err
}
