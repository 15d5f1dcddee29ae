package artifact

import (
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// contents is what a probe remembers of a jar.
type contents struct {
	mainClass string
	// classes has one binary class name on each line. One string takes far less memory than a hundred thousand.
	classes string
	// hasLibraries is set if there are nested lib/*.jar files. Flink puts those on the classpath, and they may hold any
	// class.
	hasLibraries bool
}

// classOf returns the name of the class that a zip entry holds.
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

// nearest finds the class that the user meant by a missing one. It is strict, because a match makes admission refuse
// the job, although the missing class could be on the cluster's classpath.
func (c *contents) nearest(wanted string) string {
	wantedPackage, wantedName := splitClass(wanted)
	var (
		misspelt   string
		fewest     = maxTypos + 1
		sameName   []string
		hasPackage bool
	)
	for class := range strings.SplitSeq(c.classes, "\n") {
		if class == "" {
			continue
		}
		if isOtherSpelling(wanted, class) {
			return class
		}
		pkg, name := splitClass(class)
		typos := fewest
		switch {
		case pkg == wantedPackage:
			hasPackage = true
			typos = typosBetween(wantedName, name)
		case name == wantedName:
			sameName = append(sameName, class)
			typos = typosBetween(wantedPackage, pkg)
		}
		if typos < fewest {
			misspelt = class
			fewest = typos
		}
	}
	if misspelt != "" {
		return misspelt
	}
	return c.inOtherPackage(wantedPackage, hasPackage, sameName)
}

// inOtherPackage picks, among the classes with the wanted simple name, the one that belongs to the same project. That
// rules out a library's Main.
func (c *contents) inOtherPackage(wantedPackage string, hasPackage bool, sameName []string) string {
	var related []string
	for _, class := range sameName {
		pkg, _ := splitClass(class)
		sameProject := wantedPackage == "" || ownerOf(pkg) == ownerOf(wantedPackage)
		if class == c.mainClass && (hasPackage || sameProject) {
			return class
		}
		if sameProject {
			related = append(related, class)
		}
	}
	if len(related) != 1 {
		return ""
	}
	return related[0]
}

// ownerOf returns the reversed domain at the start of a package.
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

// isOtherSpelling reports whether wanted is the class in another letter case, as a file name, or with a dot in place of
// its $.
func isOtherSpelling(wanted, class string) bool {
	wanted = strings.TrimSuffix(strings.TrimSpace(wanted), ".class")
	return len(wanted) == len(class) && strings.EqualFold(separators.Replace(wanted), separators.Replace(class))
}

const maxTypos = 2

// typosBetween returns the edit distance between two names. It returns more than maxTypos if they are too short for the
// difference to be a typo, or if they differ in their digits, as JobV1 and JobV2 do.
func typosBetween(a, b string) int {
	const different = maxTypos + 1
	if max(len(a)-len(b), len(b)-len(a)) > maxTypos || digitsOf(a) != digitsOf(b) {
		return different
	}
	typos := levenshtein.ComputeDistance(a, b)
	length := max(len(a), len(b))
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
