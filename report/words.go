package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/sim/result"
)

// Printable returns s on one line, with each control or invisible character
// spelt out as its Go escape.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// span writes seconds in the two largest units that apply: 48s, 54m10s, 2h5m, 3d4h.
func span(seconds float64) string {
	// A brief outage must not read as none.
	if seconds > 0 && seconds < 1 {
		return "<1s"
	}
	whole := func(unit float64) int64 { return int64(math.Round(seconds / unit)) }
	pair := func(n, per int64, large, small string) string {
		if n%per == 0 {
			return fmt.Sprintf("%d%s", n/per, large)
		}
		return fmt.Sprintf("%d%s%d%s", n/per, large, n%per, small)
	}
	switch {
	case whole(1) < minute:
		return fmt.Sprintf("%ds", whole(1))
	case whole(1) < hour:
		return pair(whole(1), 60, "m", "s")
	case whole(minute) < day/minute:
		return pair(whole(minute), 60, "h", "m")
	default:
		return pair(whole(hour), 24, "d", "h")
	}
}

func dollars(usd float64) string {
	cents := math.Round(usd * 100)
	if cents < 0 {
		return fmt.Sprintf("-$%.2f", -cents/100)
	}
	return fmt.Sprintf("$%.2f", math.Abs(cents)/100)
}

// percent rounds a share, but never to 0% or 100%, which say none and all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return "99%"
	}
	return fmt.Sprintf("%.0f%%", math.Round(share*100))
}

// amount writes a measure's value for people.
func amount(unit result.Unit, v float64) string {
	switch unit {
	case result.Seconds:
		return span(v)
	case result.USD:
		return dollars(v)
	case result.Share:
		return result.Percent(v)
	}
	return number(math.Round(v*100) / 100)
}

// number writes a value in full, with no exponent.
func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// agree picks the form of a verb that goes with n.
func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// list joins phrases as in a sentence, naming at most three.
func list(phrases []string) string {
	if len(phrases) > 3 {
		phrases = append(slices.Clone(phrases[:2]), fmt.Sprintf("%d more", len(phrases)-2))
	}
	if len(phrases) < 2 {
		return strings.Join(phrases, "")
	}
	last := len(phrases) - 1
	return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
}

func appendNew(phrases []string, more ...string) []string {
	for _, p := range more {
		if !slices.Contains(phrases, p) {
			phrases = append(phrases, p)
		}
	}
	return phrases
}

// whatIfLabel is empty when every setting can be deployed.
func whatIfLabel(settings []string) string {
	if len(settings) == 0 {
		return ""
	}
	return "what-if, not deployable: " + strings.Join(settings, ", ")
}

// objectName turns "pdb/default/web" into "PDB default/web".
func objectName(object string) string {
	kind, name, found := strings.Cut(object, "/")
	if !found {
		return object
	}
	switch proper, known := kinds.Typed(kind); {
	case proper.Name == "PodDisruptionBudget":
		kind = "PDB"
	case proper.Name == "NodeClass":
		kind = "EC2NodeClass"
	case known && proper.Group != "":
		kind = proper.Name
	}
	return kind + " " + name
}

// causePhrases complete both "waiting on" and "held by". OBJECT is the cause's object.
var causePhrases = map[string]string{
	"budget":        "a budget that is zero or used up in OBJECT",
	"schedule":      "a budget's schedule in OBJECT",
	"interval":      "the drift interval in OBJECT",
	"pdb":           "OBJECT",
	"doNotDisrupt":  "do-not-disrupt on OBJECT",
	"replacement":   "new nodes launching and initializing in OBJECT",
	"drain":         "old nodes draining and terminating in OBJECT",
	"capacity":      "a lack of EC2 capacity or quota for OBJECT",
	"throttling":    "EC2 throttling the launches of OBJECT",
	"registration":  "new nodes that never registered in OBJECT",
	"unhealthy":     "unhealthy nodes in OBJECT",
	"interruption":  "interrupted or deleted nodes using up the budget of OBJECT",
	"limits":        "the limits of OBJECT",
	"unschedulable": "pods with nowhere to go (OBJECT)",
	"startupTaint":  "startup OBJECT",
	"detection":     "Karpenter noticing the drift in OBJECT",
	"controller":    "Karpenter's polling in OBJECT",
}

func causePhrase(cause, object string) string {
	phrase, known := causePhrases[cause]
	if !known {
		phrase = cause + " (OBJECT)"
	}
	return strings.Replace(phrase, "OBJECT", objectName(object), 1)
}

// waitPhrase is a wait's cause, with the faults that it coincided with.
func waitPhrase(w result.Wait) string {
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(w.During)) {
		parts = append(parts, span(w.During[action])+" during "+action)
	}
	if len(parts) == 0 {
		return causePhrase(w.Cause, w.Object)
	}
	return fmt.Sprintf("%s (%s)", causePhrase(w.Cause, w.Object), strings.Join(parts, ", "))
}

// heldBy names what stopped the runs, or is empty if nothing did.
func heldBy(runs ...result.Run) string {
	var phrases []string
	for _, run := range runs {
		for _, b := range run.Blockers {
			phrases = appendNew(phrases, causePhrase(b.Cause, b.Object))
		}
	}
	if len(phrases) == 0 {
		return ""
	}
	return "held by " + list(phrases)
}

// joined puts a separator between the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), separator)
}
