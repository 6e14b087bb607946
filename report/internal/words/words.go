// Package words writes amounts, lists, objects and causes of waiting in the same way for every format.
package words

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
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

// Dollars writes an amount to the cent.
func Dollars(usd float64) string {
	cents := math.Round(usd * 100)
	if cents < 0 {
		return fmt.Sprintf("-$%.2f", -cents/100)
	}
	return fmt.Sprintf("$%.2f", math.Abs(cents)/100)
}

// Percent rounds a share, but never to 0% or 100%, which say none and all.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return "99%"
	}
	return fmt.Sprintf("%.0f%%", math.Round(share*100))
}

// Amount writes a measure's value for people.
func Amount(unit result.Unit, v float64) string {
	switch unit {
	case result.Seconds:
		return units.Rounded(v)
	case result.USD:
		return Dollars(v)
	case result.Share:
		return result.Percent(v)
	}
	return Number(math.Round(v*100) / 100)
}

// Number writes a value in full, with no exponent.
func Number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// WhatIfLabel is empty when every setting can be deployed.
func WhatIfLabel(settings []string) string {
	if len(settings) == 0 {
		return ""
	}
	return "what-if, not deployable: " + strings.Join(settings, ", ")
}

// ObjectName turns "pdb/default/web" into "PDB default/web".
func ObjectName(object string) string {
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
	"launch":        "failed launches in OBJECT",
	"notReady":      "OBJECT not being Ready",
	"volumes":       "volumes detaching from OBJECT",
	"detection":     "Karpenter noticing the drift in OBJECT",
	"unexplained":   "something unexplained in OBJECT",
	"controller":    "Karpenter's polling in OBJECT",
}

// CausePhrase says what a cause of waiting is, with its object.
func CausePhrase(cause, object string) string {
	phrase, known := causePhrases[cause]
	if !known {
		phrase = cause + " (OBJECT)"
	}
	return strings.Replace(phrase, "OBJECT", ObjectName(object), 1)
}

// WaitPhrase is a wait's cause, with the faults that it coincided with.
func WaitPhrase(w result.Wait) string {
	var parts []string
	for _, action := range slices.Sorted(maps.Keys(w.During)) {
		parts = append(parts, units.Rounded(w.During[action])+" during "+action)
	}
	if len(parts) == 0 {
		return CausePhrase(w.Cause, w.Object)
	}
	return fmt.Sprintf("%s (%s)", CausePhrase(w.Cause, w.Object), strings.Join(parts, ", "))
}

// Phases has the label of each phase of a node.
var Phases = [...]string{
	result.Launching: "launching", result.Current: "up to date", result.Outdated: "outdated, awaiting its turn",
	result.Tainted: "tainted or cordoned", result.Failed: "failed", result.Interrupted: "given spot notice",
	result.Waiting: "waiting for a replacement", result.Draining: "draining", result.Terminating: "terminating",
}

// Joined puts a separator between the parts that are not empty.
func Joined(separator string, parts ...string) string {
	return strings.Join(lo.Compact(parts), separator)
}

// Count writes a number with its noun. Unlike english.Plural, it puts no comma in a thousand.
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + english.PluralWord(n, noun, "") }

// List joins phrases as in a sentence, naming at most three.
func List(phrases []string) string { return tree.Series(phrases, 3) }

// HeldBy names what stopped the runs, or is empty if nothing did.
func HeldBy(runs ...result.Run) string {
	var phrases []string
	for _, run := range runs {
		for _, b := range run.Blockers {
			phrases = append(phrases, CausePhrase(b.Cause, b.Object))
		}
	}
	if len(phrases) == 0 {
		return ""
	}
	return "held by " + List(lo.Uniq(phrases))
}

// Karpenter names a result's version or versions, or is empty if it has none.
func Karpenter(versions string) string {
	if versions == "" {
		return ""
	}
	return "Karpenter " + english.WordSeries(strings.Split(versions, ", "), "and")
}

// Simulated says what a result is of, as in "Scenario shop, Karpenter 1.3.3, engine fast".
func Simulated(scenario, versions, engine string) string {
	return Joined(", ", "Scenario "+scenario, Karpenter(versions), "engine "+engine)
}

// TimeOrUnfinished words the time of a rollout, which is nil if it did not finish.
func TimeOrUnfinished(seconds *float64) string {
	if seconds == nil {
		return "unfinished"
	}
	return units.Rounded(*seconds)
}
