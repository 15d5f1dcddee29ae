package artifact

import (
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// contents is what a probe keeps of a jar.
type contents struct {
	mainClass string
	// classes has a binary class name on each line: one string costs far less than a hundred thousand.
	classes string
	// hasLibraries is set if there are nested lib/*.jar files, which Flink puts on the classpath and which may hold any class.
	hasLibraries bool
}

// classOf gives the class that a zip entry holds.
func classOf(name string) (string, bool) {
	name, ok := strings.CutSuffix(name, ".class")
	if versioned, multiRelease := strings.CutPrefix(name, "META-INF/versions/"); multiRelease {
		_, name, _ = strings.Cut(versioned, "/")
	}
	// No class loader looks in a folder with a dot or a hyphen, such as BOOT-INF.
	if !ok || name == "" || strings.ContainsAny(name, ".-\n") {
		return "", false
	}
	return strings.ReplaceAll(name, "/", "."), true
}

func (c *contents) describe(entryClass string) *Jar {
	jar := &Jar{MainClass: c.mainClass}
	if entryClass == "" {
		return jar
	}
	for class := range strings.SplitSeq(c.classes, "\n") {
		if class == entryClass {
			jar.HasEntryClass = true
			return jar
		}
	}
	if !c.hasLibraries {
		jar.SimilarClass = c.nearest(entryClass)
	}
	return jar
}

// nearest finds the class that a missing one was meant to be. A match refuses an apply, and the class may
// be on the cluster's classpath, so mere likeness is not enough.
func (c *contents) nearest(wanted string) string {
	wantedPackage, wantedName := splitClass(wanted)
	var (
		misspelt   string
		fewest     = maxTypos + 1
		namesakes  []string
		hasPackage bool
	)
	for class := range strings.SplitSeq(c.classes, "\n") {
		if class == "" {
			continue
		}
		if respells(wanted, class) {
			return class
		}
		pkg, name := splitClass(class)
		typos := fewest
		switch {
		case pkg == wantedPackage:
			hasPackage = true
			typos = typosBetween(wantedName, name)
		case name == wantedName:
			namesakes = append(namesakes, class)
			typos = typosBetween(wantedPackage, pkg)
		}
		if typos < fewest {
			misspelt, fewest = class, typos
		}
	}
	if misspelt != "" {
		return misspelt
	}
	return c.moved(wantedPackage, hasPackage, namesakes)
}

// moved picks the one class of the same simple name that belongs to the same project. A library's Main does not.
func (c *contents) moved(wantedPackage string, hasPackage bool, namesakes []string) string {
	var related []string
	for _, class := range namesakes {
		pkg, _ := splitClass(class)
		if class == c.mainClass && (hasPackage || wantedPackage == "" || sameOwner(pkg, wantedPackage)) {
			return class
		}
		if wantedPackage == "" || sameOwner(pkg, wantedPackage) {
			related = append(related, class)
		}
	}
	if len(related) != 1 {
		return ""
	}
	return related[0]
}

// sameOwner compares the reversed domains at the start of two packages.
func sameOwner(a, b string) bool { return ownerOf(a) == ownerOf(b) }

func ownerOf(pkg string) string {
	parts := strings.Split(pkg, ".")
	depth := 2
	if len(parts) > 2 && (parts[1] == "apache" || parts[1] == "github" || parts[1] == "co") {
		depth = 3
	}
	return strings.Join(parts[:min(depth, len(parts))], ".")
}

func splitClass(class string) (pkg, name string) {
	dot := strings.LastIndexByte(class, '.')
	return class[:max(dot, 0)], class[dot+1:]
}

var separators = strings.NewReplacer("/", ".", "$", ".")

// respells reports whether wanted is the class in another letter case, as a file name, or with a dot for its $.
func respells(wanted, class string) bool {
	wanted = strings.TrimSuffix(strings.TrimSpace(wanted), ".class")
	return len(wanted) == len(class) && strings.EqualFold(separators.Replace(wanted), separators.Replace(class))
}

const maxTypos = 2

// typosBetween is the edit distance, or more than maxTypos if the names are too short for it to be a slip,
// or differ in their digits as JobV1 and JobV2 do.
func typosBetween(a, b string) int {
	const different = maxTypos + 1
	if len(a)-len(b) > maxTypos || len(b)-len(a) > maxTypos || digitsOf(a) != digitsOf(b) {
		return different
	}
	typos, length := levenshtein.ComputeDistance(a, b), max(len(a), len(b))
	if typos == 2 && swapsNeighbours(a, b) {
		typos = 1
	}
	if typos == 1 && length >= 4 || typos == 2 && length >= 12 {
		return typos
	}
	return different
}

func swapsNeighbours(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

func digitsOf(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}
