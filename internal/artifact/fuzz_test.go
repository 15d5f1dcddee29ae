package artifact

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// inMemory serves ranges as a server would.
type inMemory []byte

func (m inMemory) read(_ context.Context, offset, length int64) (part, error) {
	return part{ReadCloser: io.NopCloser(bytes.NewReader(m[offset : offset+length])), size: int64(len(m))}, nil
}

func readArchive(ctx context.Context, data []byte) (directory, *contents, error) {
	jar := &prefetched{source: inMemory(data), size: int64(len(data))}
	located, err := locateDirectory(ctx, jar)
	if err != nil {
		return located, nil, err
	}
	found, err := located.contents(ctx, jar)
	return located, found, err
}

func classesOf(names ...string) (classes string) {
	for _, name := range names {
		if class, ok := classOf(name); ok {
			classes += class + "\n"
		}
	}
	return classes
}

// zip64Jar is ordersJar with the end records of a large archive.
func zip64Jar() []byte {
	end := len(ordersJar) - endBytes
	record := make([]byte, end64Bytes)
	locator := make([]byte, locatorBytes)
	copy(record, end64Signature+"\x2c")
	copy(record[24:26], ordersJar[end+8:])
	copy(record[32:34], ordersJar[end+10:])
	copy(record[40:44], ordersJar[end+12:])
	copy(record[48:52], ordersJar[end+16:])
	copy(locator, locatorSignature)
	locator[8] = byte(end)
	locator[9] = byte(end >> 8)
	locator[16] = 1
	last := endSignature + "\x00\x00\x00\x00" + strings.Repeat("\xff", 12) + "\x00\x00"
	return bytes.Join([][]byte{ordersJar[:end], record, locator, []byte(last)}, nil)
}

func FuzzDirectory(f *testing.F) {
	f.Add(ordersJar)
	f.Add(zip64Jar())
	f.Add(append([]byte("#!/bin/sh\n"), ordersJar...))
	f.Fuzz(func(t *testing.T, data []byte) {
		located, found, err := readArchive(t.Context(), data)
		if err != nil {
			require.ErrorAs(t, err, new(*Error), "all of it is at hand, so the connection cannot be the cause")
			return
		}
		require.LessOrEqual(t, len(found.classes), len(data))
		// Readers differ on which of two end records counts, and on offsets that may or may not include a prefix.
		reference, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil || located.prefix != 0 || bytes.Count(data, []byte(endSignature)) > 1 ||
			bytes.Count(data, []byte(end64Signature)) > 1 {
			return
		}
		var names []string
		for _, file := range reference.File {
			names = append(names, file.Name)
		}
		require.Equal(t, classesOf(names...), found.classes)
	})
}

func FuzzWrittenArchive(f *testing.F) {
	f.Add("", "a/B.class", "Main-Class: a.B\r\n", "", true)
	f.Add("#!/bin/sh\n", "META-INF/versions/11/a/B.class", "program-class: a.\n B\n\n",
		endSignature+" is in the comment", false)
	f.Fuzz(func(t *testing.T, prefix, name, manifest, comment string, deflate bool) {
		if len(name) > 1000 || len(comment) > 1000 || strings.EqualFold(name, manifestName) {
			return
		}
		data := bytes.NewBufferString(prefix)
		archive := zip.NewWriter(data)
		header := &zip.FileHeader{Name: manifestName}
		if deflate {
			header.Method = zip.Deflate
		}
		file, err := archive.CreateHeader(header)
		require.NoError(t, err)
		_, err = io.WriteString(file, manifest)
		require.NoError(t, err)
		_, err = archive.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		require.NoError(t, archive.SetComment(comment))
		require.NoError(t, archive.Close())
		mainClass, err := mainClassOf(strings.NewReader(manifest))
		if err != nil || findEnd(data.Bytes()) > data.Len()-len(comment)-endBytes {
			return // The comment ends in a whole end record of its own.
		}

		_, found, err := readArchive(t.Context(), data.Bytes())
		require.NoError(t, err)
		require.Equal(t, classesOf(name), found.classes)
		require.Equal(t, mainClass, found.mainClass)
	})
}

func FuzzMainClass(f *testing.F) {
	f.Add("Main-Class: a.B\r\nprogram-class: a.\r\n C\r\n")
	f.Add("MAIN-CLASS: a.B\r\rName: x\nMain-Class: a.C\n")
	breaks := regexp.MustCompile(`\r\n?`)
	f.Fuzz(func(t *testing.T, manifest string) {
		if len(manifest) >= maxMainSection {
			return
		}
		text := "\n" + breaks.ReplaceAllString(manifest, "\n")
		text, _, _ = strings.Cut(text[:strings.LastIndex(text, "\n")], "\n\n")
		attributes := map[string]string{}
		for line := range strings.SplitSeq(strings.ReplaceAll(text, "\n ", ""), "\n") {
			name, value, _ := strings.Cut(line, ":")
			attributes[strings.ToLower(name)] = strings.TrimSpace(value)
		}
		for _, reader := range []io.Reader{strings.NewReader(manifest), iotest.OneByteReader(strings.NewReader(manifest))} {
			got, err := mainClassOf(reader)
			require.NoError(t, err)
			require.Equal(t, cmp.Or(attributes["program-class"], attributes["main-class"]), got)
		}
	})
}

// Only the text of an address is judged here: nothing is resolved or dialled.
func FuzzAllowList(f *testing.F) {
	f.Add("https://jars.invalid/team/", "https://me:pw@JARS.invalid.:443/team/a%2Fb/../c.jar?sig=1")
	f.Add("s3://jars/team", "s3a://jars/team/a.jar")
	f.Add("abfss://jars@acme.dfs.invalid/a", "abfss://other@acme.dfs.invalid/a/b.jar")
	f.Add("http://127.0.0.1:8080/a", "http://[::1]:8080/a/b.jar")
	f.Add("", "http://[::1%25lo]/a.jar")
	f.Add("https://jars.invalid/team", "https://jars.invalid/team/..%2Fother/a.jar")
	f.Fuzz(func(t *testing.T, prefix, uri string) {
		if refusal := new(AllowList).Check("etl", uri); refusal.AllowPrefix != "" {
			advised, err := NewAllowList([]AllowEntry{{Prefix: refusal.AllowPrefix}})
			require.NoError(t, err, "the entry that a refusal prints is valid")
			require.Equal(t, NotTried, advised.Check("etl", uri).Outcome, "and it admits the address")
		}

		list, err := NewAllowList([]AllowEntry{{Prefix: prefix, Namespaces: []string{"etl"}}})
		if err != nil {
			return
		}
		otherNamespace, _ := list.admit("other", uri)
		require.Nil(t, otherNamespace.entry)
		admitted, err := list.admit("etl", uri)
		if err != nil || admitted.entry == nil {
			return
		}
		listed, err := url.Parse(prefix)
		require.NoError(t, err)
		require.Equal(t, admitted.entry.prefix.root(), admitted.root())
		folder := func(u *url.URL) string { return strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/" }
		require.True(t, strings.HasPrefix(folder(admitted.url), folder(listed)), "it leaves the listed folder")
	})
}

func FuzzRedact(f *testing.F) {
	const secret = "hunter2"
	f.Add(uint8(0), "me", "", "", "host/a.jar", "sig=")
	f.Add(uint8(1), "KEY", "a/", "@b", "bucket/a@1.jar", "#")
	f.Add(uint8(2), "jars", "12?", "", "acme.dfs.invalid/%zz", "a@b&")
	f.Add(uint8(1), "0", "@", "?", "0", "0")
	f.Add(uint8(0), "me", "12/", "?", "host", "")
	f.Add(uint8(2), "me@example.com", "", "/", "host", "")
	f.Fuzz(func(t *testing.T, kind uint8, user, before, after, place, query string) {
		// A password may hold anything. A user's name that ends the authority makes the password part of a path.
		if strings.Contains(user+place, secret) || strings.ContainsAny(user, "/?#") {
			return
		}
		scheme := []string{"https://", "s3://", "abfss://", " HTTP:/", "//"}[kind%5]
		for _, uri := range []string{
			scheme + user + ":" + before + secret + after + "@" + place, scheme + place + "?" + query + secret,
		} {
			redacted := Redact(uri)
			require.NotContains(t, redacted, secret, uri)
			require.LessOrEqual(t, len(redacted), len(uri))
			require.NotContains(t, new(AllowList).Check("etl", uri).Cause, secret, uri)
		}
	})
}
