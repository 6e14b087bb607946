package tree

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
)

// Enumerate lists at most limit names and counts the rest.
func Enumerate(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// Series joins phrases as in a sentence, in at most limit parts. The last part counts those that do not fit.
func Series(phrases []string, limit int) string {
	if len(phrases) > limit {
		named := limit - 1
		phrases = append(slices.Clone(phrases[:named]), fmt.Sprintf("%d more", len(phrases)-named))
	}
	return english.WordSeries(phrases, "and")
}

// SetFlags writes settings as a shell takes them.
func SetFlags(settings ...string) string {
	return strings.Join(lo.Map(settings, func(setting string, _ int) string { return "--set " + shellescape.Quote(setting) }), " ")
}
