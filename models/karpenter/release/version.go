package release

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// Version is a version of Karpenter's Helm chart. Its major number is 1.
type Version struct{ Minor, Patch int }

// lastPatch is the Patch of a version that was written without one, such as 1.3. It has all the fixes of its minor.
const lastPatch = math.MaxInt32

var (
	// Linked is the version whose real controllers driftsim contains, and the default.
	Linked = Version{14, 1}
	// Oldest and Newest bound the versions that are modelled.
	Oldest, Newest = Version{0, 0}, Version{15, lastPatch}
)

var versionForm = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4})(?:[-+][\w.+-]+)?)?$`)

// RangeError is for a well-formed version that is not modelled.
type RangeError struct {
	Text    string
	Nearest Version
}

func (e *RangeError) Error() string {
	return fmt.Sprintf("Karpenter %s is not modelled; give a version from 1.0 to %s, of which %s is the nearest",
		e.Text, Newest, e.Nearest)
}

// Warning is for a version that was found and not asked for, in whose place Nearest is simulated.
func (e *RangeError) Warning() string {
	return fmt.Sprintf("The cluster runs Karpenter %s, which is not modelled, so these are the figures for %s",
		e.Text, e.Nearest)
}

// Parse reads 1.3.3, v1.3.3 or 1.3, and ignores a build's suffix. A minor alone means its last patch, except that
// the linked minor means the linked version.
func Parse(text string) (Version, error) {
	parts := versionForm.FindStringSubmatch(text)
	if parts == nil {
		return Version{}, fmt.Errorf("%q is not a version; write that of Karpenter's Helm chart, such as 1.3.3", text)
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the form allows only digits
		return n
	}
	major, v := number(parts[1]), Version{number(parts[2]), number(parts[3])}
	switch {
	case major < 1:
		return Version{}, &RangeError{text, Oldest}
	case major > 1 || v.Minor > Newest.Minor:
		return Version{}, &RangeError{text, Newest}
	case parts[3] == "" && v.Minor == Linked.Minor:
		return Linked, nil
	case parts[3] == "":
		v.Patch = lastPatch
	}
	return v, nil
}

func (v Version) String() string {
	if v.Patch == lastPatch {
		return fmt.Sprintf("1.%d", v.Minor)
	}
	return fmt.Sprintf("1.%d.%d", v.Minor, v.Patch)
}

// before reports whether v is older than 1.minor.patch.
func (v Version) before(minor, patch int) bool {
	return v.Minor < minor || v.Minor == minor && v.Patch < patch
}

// patched reports whether v is 1.minor.patch, or a later patch of that minor.
func (v Version) patched(minor, patch int) bool { return v.Minor == minor && v.Patch >= patch }
