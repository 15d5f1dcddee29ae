package artifact

import (
	"archive/zip"
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sparse leaves a hole for each write of a megabyte or more.
type sparse struct{ *os.File }

func (s sparse) Write(p []byte) (int, error) {
	if len(p) < 1<<20 {
		return s.File.Write(p)
	}
	_, err := s.Seek(int64(len(p)), io.SeekCurrent)
	return len(p), err
}

// bigJar writes a launch script, padding, empty classes, and last of all the manifest.
func bigJar(t *testing.T, paddingMiB, classes int) *os.File {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "big.jar"))
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	_, err = file.WriteString("#!/bin/sh\n")
	require.NoError(t, err)
	archive := zip.NewWriter(sparse{file})
	add := func(name string, content []byte, times int) {
		size := uint64(len(content)) * uint64(times)
		w, err := archive.CreateRaw(&zip.FileHeader{Name: name, CompressedSize64: size, UncompressedSize64: size})
		for i := 0; i < times && err == nil; i++ {
			_, err = w.Write(content)
		}
		require.NoError(t, err)
	}
	add("model.bin", make([]byte, 4<<20), paddingMiB/4)
	for _, class := range manyClasses(classes) {
		add(strings.ReplaceAll(class, ".", "/")+".class", nil, 0)
	}
	add(manifestName, []byte("Main-Class: com.acme.Orders\n"), 1)
	require.NoError(t, archive.SetComment("not the end: "+endSignature+string(make([]byte, 30))))
	require.NoError(t, archive.Close())
	return file
}

type countingReader struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.ReaderAt.ReadAt(p, offset)
}

func TestBigJars(t *testing.T) {
	for name, row := range map[string]struct{ paddingMiB, classes, maxRead int }{
		"500 MB":           {500, 40_000, 5_000_000},
		"zip64 by entries": {0, 70_000, 8_000_000},
		"zip64 by size":    {4200, 10, 200_000},
	} {
		t.Run(name, func(t *testing.T) {
			file := bigJar(t, row.paddingMiB, row.classes)
			info, err := file.Stat()
			require.NoError(t, err)
			served := &countingReader{ReaderAt: file}
			c, request, s := serveListed(t, func(w http.ResponseWriter, r *http.Request) {
				http.ServeContent(w, r, "big.zip", time.Time{}, io.NewSectionReader(served, 0, info.Size()))
			})
			request.EntryClass = manyClasses(row.classes)[row.classes-1]
			assert.Equal(t, Result{
				Outcome: Found, Jar: &Jar{MainClass: "com.acme.Orders", HasEntryClass: true},
			}, c.Probe(t.Context(), request))
			assert.Less(t, served.bytes.Load(), int64(row.maxRead))
			t.Logf("%d of %d bytes in %d requests", served.bytes.Load(), info.Size(), s.requests.Load())
		})
	}
}

func TestDamagedArchivesNeverPanic(t *testing.T) {
	c := testClient(t)
	random := rand.New(rand.NewPCG(1, 2))
	failures := 0
	for range 5000 {
		jar := slices.Clone(ordersJar)
		for range 1 + random.IntN(8) {
			jar[random.IntN(len(jar))] = []byte{0, 0xff, byte(random.Uint32())}[random.IntN(3)]
		}
		if _, err := c.readContents(t.Context(), &prefetched{size: int64(len(jar)), head: jar}); err != nil {
			failures++
		}
	}
	assert.Greater(t, failures, 500)
}

func TestManifest(t *testing.T) {
	for manifest, want := range map[string]string{
		"Main-Class: a.B\r\nprogram-class: a.C\r\n":                         "a.C",
		"Main-Class: com.acme.Or\r\n ders\r\n\r\n":                          "com.acme.Orders",
		"MAIN-CLASS: a.B\rOther: x\r":                                       "a.B",
		"A: b\n\nName: x\nMain-Class: a.B\n":                                "",
		"A: b\n Main-Class: a.B\n":                                          "",
		"Main-Class: a.B":                                                   "",
		"Main-Class: a.B\n\n" + strings.Repeat("Name: signed\n\n", 100_000): "a.B",
	} {
		got, err := mainClassOf(strings.NewReader(manifest))
		require.NoError(t, err)
		assert.Equal(t, want, got, "%.50q", manifest)
	}
	_, err := mainClassOf(bytes.NewReader(bytes.Repeat([]byte("A: b\n"), maxMainSection)))
	require.ErrorIs(t, err, errManifest)
}

func TestEntryClass(t *testing.T) {
	var jar contents
	for name := range strings.FieldsSeq(`com/acme/Orders.class com/acme/Jobs$Nightly.class com/acme/JobV1.class
		com/acme/Etl.class
		com/acme/billing/Invoices.class com/acme/OrdersReader.class org/library/Main.class org/apache/commons/WordCount.class
		META-INF/versions/17/com/acme/Modern.class BOOT-INF/classes/net/boot/App.class lib/nested.jar`) {
		if class, ok := classOf(name); ok {
			jar.classes += class + "\n"
		}
	}
	for _, class := range []string{"com.acme.Orders", "com.acme.Jobs$Nightly", "com.acme.Modern"} {
		assert.Equal(t, &Jar{HasEntryClass: true}, jar.describe(class), class)
	}
	for near, missing := range map[string][]string{
		"com.acme.Orders": {
			"com.acme.orders", "com.acme.Order", "com.acme.Odrers", "com.amce.Orders", "Orders", "com/acme/Orders.class",
		},
		"com.acme.Jobs$Nightly":     {"com.acme.Jobs.Nightly"},
		"com.acme.billing.Invoices": {"com.acme.Invoices"},
		"": {
			"com.acme.Main", "com.acme.JobV2", "com.acme.Elt", "com.acme.OrdersWriter", "net.other.Orders",
			"net.other.Order", "org.apache.flink.examples.WordCount", "net.boot.App",
		},
	} {
		for _, class := range missing {
			assert.Equal(t, &Jar{SimilarClass: near}, jar.describe(class), class)
		}
	}
}

func TestNestedJarsRuleOutNearMatches(t *testing.T) {
	for other, near := range map[string]string{"lib/nested.jar": "", "lib/notes.txt": "com.acme.Orders"} {
		var jar bytes.Buffer
		archive := zip.NewWriter(&jar)
		for _, name := range []string{"com/acme/Orders.class", other} {
			_, err := archive.Create(name)
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		c, request, _ := serveListed(t, withRanges(jar.Bytes()))
		request.EntryClass = "com.acme.Order"
		assert.Equal(t, &Jar{SimilarClass: near}, c.Probe(t.Context(), request).Jar, other)
	}
}
