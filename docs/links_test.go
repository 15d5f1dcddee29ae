// Package docs tests the repository's Markdown files.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	repository = os.DirFS("..")

	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// pageMention matches the path of a page in a comment or a message, with or without an anchor.
	pageMention = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
	// notInAnchor matches what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	pages := filesEndingIn(t, ".md")
	require.Contains(t, pages, "docs/README.md")
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			assert.NoError(t, resolve(t, target, anchor), "%s links to %s", page, match[1])
		}
	}
}

func TestEveryPageThatCodeMentionsExists(t *testing.T) {
	for _, source := range filesEndingIn(t, ".go", ".yaml", ".txt", ".tpl", ".mk") {
		for _, mention := range pageMention.FindAllString(read(t, source), -1) {
			file, anchor, _ := strings.Cut(mention, "#")
			assert.NoError(t, resolve(t, file, anchor), "%s mentions %s", source, mention)
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index := read(t, "docs/README.md")
	for _, page := range filesEndingIn(t, ".md") {
		if name, isDoc := strings.CutPrefix(page, "docs/"); isDoc && name != "README.md" {
			assert.Contains(t, index, "("+name+")")
		}
	}
}

// resolve returns an error unless the file exists and, if there is an anchor, has a heading for it.
func resolve(t *testing.T, file, anchor string) error {
	if _, err := fs.Stat(repository, file); err != nil || anchor == "" {
		return err
	}
	for _, match := range heading.FindAllStringSubmatch(prose(t, file), -1) {
		if anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") {
			return nil
		}
	}
	return fmt.Errorf("%s has no heading for #%s", file, anchor)
}

// filesEndingIn returns the repository's files with those extensions. It skips hidden folders and what make builds.
func filesEndingIn(t *testing.T, extensions ...string) (files []string) {
	require.NoError(t, fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := file != "." && strings.HasPrefix(file, ".")
		if entry.IsDir() && (hidden || file == "bin" || file == "dist") {
			return fs.SkipDir
		}
		if slices.Contains(extensions, path.Ext(file)) {
			files = append(files, file)
		}
		return nil
	}))
	return files
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(read(t, page), "")
}

func read(t *testing.T, file string) string {
	text, err := fs.ReadFile(repository, file)
	require.NoError(t, err)
	return string(text)
}
