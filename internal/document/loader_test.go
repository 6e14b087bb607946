package document_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

// These tests put values to the loader at each place of the schema, and learn from
// its messages what it takes there. A failure means that one of the two must follow the other.

const manifests = scenariotest.Pool + "      startupTaints: [{key: booting, effect: NoSchedule}]\n---\n"

// Where the user chooses the keys, these are sound ones.
var soundKeys = map[string]string{
	"cloud.prices": "m5.xlarge", "nodes[0].pods": "deployment/web", "nodes[0].labels": "role", "clusterAutoscaler.nodeGroups[0].labels": "role",
	"demand[0].steps": "0s", "demand[0].daily": "04:00", "demand[0].weekly": "Mon 04:00",
}

// What a mapping needs, beyond its required fields, to be sound.
var soundFields = map[string]map[string]any{
	"nodes[0]":                  {"nodePool": "default", "instanceType": "m5.xlarge"},
	"events[0].patch":           {"target": "deployment/web", "merge": map[string]any{}},
	"cloud.startupTaints[0]":    {"key": "booting"},
	"cloud.latencyOverrides[0]": {"amiFamily": "AL2", "ready": "1s"},
	"cloud.instanceTypes[0]":    {"cpu": 4},
	"expect[0]":                 {"measure": "rolloutSeconds", "max": 1e12},
	"demand[0]":                 {"constant": 1},
}

// place is a value of the Scenario, with the means to make a document around it.
type place struct {
	document.Node
	path   string
	within func(value any) any
}

func places(p place) []place {
	all := []place{p}
	child := func(key string, n document.Node) {
		all = append(all, places(place{n, p.at(key), func(value any) any { return p.within(p.holding(key, value)) }})...)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Properties)) {
		if p.path != "" || key != "apiVersion" && key != "kind" { // without them it is no Scenario
			child(key, p.Properties[key])
		}
	}
	if key := soundKeys[p.path]; key != "" {
		child(key, *p.Others.Node())
	}
	if p.Items != nil && p.path != "events[0].apply" {
		all = append(all, places(place{*p.Items, p.path + "[0]", func(value any) any { return p.within([]any{value}) }})...)
	}
	return all
}

// holding is a mapping for this place that has the given key, and is otherwise sound.
func (p place) holding(key string, value any) map[string]any {
	out := map[string]any{}
	for _, name := range p.Required {
		switch field := p.Properties[name]; {
		case field.Enum != nil:
			out[name] = *field.Enum[0]
		case field.Examples != nil:
			out[name] = field.Examples[0]
		default:
			out[name] = 1
		}
	}
	maps.Copy(out, soundFields[p.path])
	if slices.Contains([]string{"steps", "daily", "weekly", "csv"}, key) {
		delete(out, "constant")
	}
	for _, partner := range p.Dependencies[key] {
		out[partner] = value
	}
	out[key] = value
	return out
}

func everyPlace() []place {
	return places(place{document.ScenarioSchema(), "", func(value any) any { return value }})
}

// faults loads a document with the value at this place, and returns the messages by field.
func (p place) faults(t *testing.T, value any) map[string]string {
	text, err := json.Marshal(p.within(value))
	require.NoError(t, err)
	messages := map[string]string{}
	if _, err := scenarios.Parse("probe.yaml", append([]byte(manifests+scenariotest.Swap(scenariotest.Web, "replicas: 4", "replicas: 200")+"---\n"), text...)); err != nil {
		for _, each := range err.(interface{ Unwrap() []error }).Unwrap() {
			var fault *scenarios.Error
			require.ErrorAs(t, each, &fault)
			messages[fault.Field] = fault.Message
		}
	}
	return messages
}

// at is how the loader names a key of this place.
func (p place) at(key string) string {
	if strings.ContainsAny(key, ". ") {
		return fmt.Sprintf("%s[%q]", p.path, key)
	}
	return strings.TrimPrefix(p.path+"."+key, ".")
}

const stranger = "qqqqqqqq"

var offer = regexp.MustCompile(`^(?:unknown field|".*" is not known); use (?:one of )?(.*?)(?: and (\d+) more)?$`)

// offered reads the choices in a message. A long list is cut short, with a count of the rest.
func offered(message string) (named []string, unnamed int) {
	parts := offer.FindStringSubmatch(message)
	if parts == nil {
		return nil, 0
	}
	unnamed, _ = strconv.Atoi(parts[2])
	return strings.Split(parts[1], ", "), unnamed
}

func TestFieldsAreTheLoaders(t *testing.T) {
	for _, p := range everyPlace() {
		named, unnamed := offered(p.faults(t, p.holding(stranger, 1))[p.at(stranger)])
		keys := slices.Collect(maps.Keys(p.Properties))
		if unnamed == 0 {
			assert.ElementsMatch(t, named, keys, "the fields of %q: A is the loader's, B the schema's", p.path)
			continue
		}
		// If the loader has as many as the schema and knows each, they are the same.
		assert.Subset(t, keys, named, p.path)
		assert.Len(t, keys, len(named)+unnamed, "the fields of %q", p.path)
		for _, key := range keys {
			assert.NotContains(t, p.faults(t, p.holding(key, nil))[p.at(key)], "unknown field", p.at(key))
		}
	}
}

// These choices come from the scenario and the catalogue.
var openChoices = regexp.MustCompile(`(\.zone|\.zones\[0\]|\.instanceFamily)$`)

func TestWordsAreTheLoaders(t *testing.T) {
	for _, p := range everyPlace() {
		if p.path == "" || openChoices.MatchString(p.path) {
			continue
		}
		named, unnamed := offered(p.faults(t, stranger)[p.path])
		var words []string
		for _, word := range p.Enum {
			if word != nil {
				words = append(words, *word)
				assert.NotContains(t, p.faults(t, *word)[p.path], "is not known", p.path)
			}
		}
		if unnamed == 0 {
			assert.ElementsMatch(t, named, words, "the words of %s: A is the loader's, B the schema's", p.path)
		} else {
			assert.Subset(t, words, named, p.path)
			assert.Len(t, words, len(named)+unnamed, p.path)
		}
	}
}

func TestExpandersAreTheLoaders(t *testing.T) {
	all := everyPlace()
	p := all[slices.IndexFunc(all, func(p place) bool { return p.path == "clusterAutoscaler.expander" })]
	_, names, _ := strings.Cut(p.faults(t, stranger)[p.path], "use one of ")
	assert.ElementsMatch(t, strings.Split(names, ", "), p.Examples)
	assert.Regexp(t, p.Pattern, names)
}

func TestRequiredFieldsAreTheLoaders(t *testing.T) {
	for _, p := range everyPlace()[1:] {
		if p.Properties == nil || p.path == "nodes[0]" { // what nodes need depends on their owner
			continue
		}
		var missed []string
		for key := range p.Properties {
			value := p.holding(key, nil)
			if strings.HasPrefix(p.faults(t, value)[p.at(key)], "missing;") {
				missed = append(missed, key)
			}
		}
		assert.ElementsMatch(t, missed, p.Required, "required in %s: A is the loader's, B the schema's", p.path)
	}
}

// The loader also takes numbers in quotes, and yes for true. The schema does not, so there are none here.
var spellings = []any{
	true, 0, 3, 0.5, -1, 1e13, "word", "never", "0s", "90s", "2.5s", "1d12h", "1h 30m", "5 minutes", "2w", "5min", "5x",
	"10%", "12.5%", "10 %", "101%", "500m", "16Gi", []any{"5m"}, map[string]any{"p50": "1s"}, map[string]any{"p50": "1s", "p95": "2s"},
}

func TestFormsAreTheLoaders(t *testing.T) {
	validate, seen := validator(t), map[string]bool{}
	for _, p := range everyPlace()[1:] {
		// Every spelling is put to the first field of a form. A few tell that the others have that form.
		values := []any{true, 3, "90s", "10%", map[string]any{"p50": "1s", "p95": "2s"}}
		if form := fmt.Sprint(p.Type, p.Pattern); !seen[form] {
			seen[form], values = true, slices.Clone(spellings)
		}
		if slices.Contains(p.Type, "integer") && *p.Maximum < 1e13 {
			values = append(values, *p.Minimum-1, *p.Minimum, *p.Maximum, *p.Maximum+1)
		}
		for _, value := range values {
			faults, err := p.faults(t, value), validate(p.within(value))
			if len(faults) == 0 {
				assert.NoError(t, err, "the loader takes %s: %v", p.path, value)
			} else if err == nil {
				assert.NotRegexp(t, wrongForm, faults[p.path], "the schema takes %s: %v", p.path, value)
			}
		}
	}
}

var wrongForm = regexp.MustCompile(`is not a (duration|percentage|quantity|budget|whole distribution)|has no unit|belongs;|write true or false|give a (single value|plain number)`)
