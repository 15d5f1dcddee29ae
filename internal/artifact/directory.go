package artifact

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"
)

// This file reads the zip format itself, because archive/zip allocates memory for as many entries as a server claims,
// and reads the directory in small pieces. Field offsets are those of PKWARE's APPNOTE, section 4.3.
const (
	localHeaderSignature = "PK\x03\x04"
	entrySignature       = "PK\x01\x02"
	endSignature         = "PK\x05\x06"
	end64Signature       = "PK\x06\x06"
	locatorSignature     = "PK\x06\x07"

	localHeaderBytes = 30
	entryHeaderBytes = 46
	endBytes         = 22
	end64Bytes       = 56
	locatorBytes     = 20
	// tailBytes holds the end records and the longest comment that may follow them.
	tailBytes = end64Bytes + locatorBytes + endBytes + math.MaxUint16
)

var (
	errNoDirectory = Errorf(NotZip, "is not a zip archive")
	errDamaged     = Errorf(NotZip, "is a damaged zip archive")
)

func u16(b []byte) int64 { return int64(binary.LittleEndian.Uint16(b)) }
func u32(b []byte) int64 { return int64(binary.LittleEndian.Uint32(b)) }

// u64 caps a value far above any real size, so that sums cannot overflow.
func u64(b []byte) int64 { return int64(min(binary.LittleEndian.Uint64(b), 1<<60)) }

// directory is where a zip archive lists its entries.
type directory struct {
	start, size int64
	// prefix is the length of what was put before the archive, such as a launch script.
	prefix int64
}

// findEnd returns the position of the end record in an archive's last bytes, or -1.
func findEnd(tail []byte) int {
	padded := -1
	for at := len(tail); ; {
		at = bytes.LastIndex(tail[:at], []byte(endSignature))
		if at < 0 {
			return padded
		}
		if at+endBytes > len(tail) {
			continue
		}
		// The signature may recur in the comment. The record that reaches exactly to the end is the real one.
		switch end := at + endBytes + int(u16(tail[at+20:])); {
		case end == len(tail):
			return at
		case end < len(tail) && padded < 0:
			padded = at
		}
	}
}

func locateDirectory(ctx context.Context, jar *prefetched) (directory, error) {
	tailStart := max(0, jar.size-tailBytes)
	tail, err := jar.bytes(ctx, tailStart, jar.size-tailStart)
	if err != nil {
		return directory{}, err
	}
	jar.tail = tail
	at := findEnd(tail)
	if at < 0 {
		return directory{}, errNoDirectory
	}
	size := u32(tail[at+12:])
	offset := u32(tail[at+16:])
	if at >= locatorBytes && bytes.HasPrefix(tail[at-locatorBytes:], []byte(locatorSignature)) {
		// The locator's own offset is wrong in a prefixed archive, so look for the record just before it.
		searchEnd := max(0, at-locatorBytes-end64Bytes+len(end64Signature))
		if at64 := bytes.LastIndex(tail[:searchEnd], []byte(end64Signature)); at64 >= 0 {
			at = at64
			size = u64(tail[at64+40:])
			offset = u64(tail[at64+48:])
		}
	}
	start := tailStart + int64(at) - size
	if start < offset {
		return directory{}, errDamaged
	}
	return directory{start: start, size: size, prefix: start - offset}, nil
}

// zipEntry says where one file of an archive is, and how it is compressed.
type zipEntry struct {
	method, offset, compressedSize int64
}

// contents streams the directory, keeping only the class names, and then reads the manifest.
func (d directory) contents(ctx context.Context, jar *prefetched) (*contents, error) {
	section, err := jar.section(ctx, d.start, d.size)
	if err != nil {
		return nil, err
	}
	defer section.Close()
	var (
		reader   = bufio.NewReaderSize(section, 32<<10)
		header   = make([]byte, entryHeaderBytes)
		fields   bytes.Buffer
		classes  strings.Builder
		manifest *zipEntry
		found    contents
	)
	for left := d.size; left > 0; {
		left -= entryHeaderBytes
		if left < 0 {
			return nil, errDamaged
		}
		if _, err := io.ReadFull(reader, header); err != nil {
			return nil, err
		}
		nameEnd := u16(header[28:])
		extraEnd := nameEnd + u16(header[30:])
		length := extraEnd + u16(header[32:])
		left -= length
		if left < 0 || !bytes.HasPrefix(header, []byte(entrySignature)) {
			return nil, errDamaged
		}
		fields.Reset()
		if _, err := io.CopyN(&fields, reader, length); err != nil {
			return nil, err
		}
		name := string(fields.Bytes()[:nameEnd])
		if class, ok := classOf(name); ok {
			classes.WriteString(class)
			classes.WriteByte('\n')
		} else if strings.EqualFold(name, manifestName) {
			manifest = entryOf(header, fields.Bytes()[nameEnd:extraEnd])
			manifest.offset += d.prefix
		} else if strings.HasPrefix(name, "lib/") && strings.HasSuffix(name, ".jar") {
			found.hasLibraries = true
		}
	}
	found.classes = classes.String()
	if manifest != nil {
		found.mainClass, err = readMainClass(ctx, jar, *manifest)
	}
	return &found, err
}

func entryOf(header, extra []byte) *zipEntry {
	entry := &zipEntry{method: u16(header[10:]), compressedSize: u32(header[20:]), offset: u32(header[42:])}
	size := u32(header[24:])
	const zip64Field = 1
	for len(extra) >= 4 {
		end := min(4+int(u16(extra[2:])), len(extra))
		if u16(extra) == zip64Field {
			// The field holds, in this order, the values that did not fit in 32 bits.
			wide := extra[4:end]
			for _, value := range []*int64{&size, &entry.compressedSize, &entry.offset} {
				if *value == math.MaxUint32 && len(wide) >= 8 {
					*value = u64(wide)
					wide = wide[8:]
				}
			}
		}
		extra = extra[end:]
	}
	return entry
}
