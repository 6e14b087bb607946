package document_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/driftsim/driftsim/internal/document"
)

// validator compiles the schema as printed, which also holds it to the draft's own schema.
func validator(t *testing.T) func(value any) error {
	text, err := document.Schema()
	require.NoError(t, err)
	printed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", printed))
	compiled, err := compiler.Compile("schema.json")
	require.NoError(t, err)
	return compiled.Validate
}

func documents(t *testing.T, text []byte) (all []any) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		all = append(all, value)
	}
}

func TestTheProjectsScenariosAreValid(t *testing.T) {
	validate := validator(t)
	for _, pattern := range []string{"scenarios/examples/*.yaml", "sim/testdata/bench/*.yaml", "sim/testdata/recordings/*/scenario.yaml", "cmd/driftsim/testdata/*.yaml"} {
		files, err := filepath.Glob("../../" + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, files, pattern)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, value := range documents(t, text) {
				assert.NoError(t, validate(value), file)
			}
		}
	}
}

func TestSlipsAreRefused(t *testing.T) {
	const header = "apiVersion: driftsim/v1\nkind: Scenario\n"
	validate := validator(t)
	for text, where := range map[string]string{
		"apiVersion: driftsim/v1\nkind: Senario":                    "'/kind'",
		"apiVersion: driftsim/v2\nkind: Scenario":                   "'/apiVersion'",
		header + "event: []":                                        "'event'",
		header + "timeout: 90":                                      "'/timeout'",
		header + "karpenter: {pacing: windows}":                     "'/karpenter/pacing'",
		header + "sweep: {budget: [1, 2.5%]}":                       "'/sweep/budget/1'",
		header + "cloud: {latency: {ready: {p50: 20s}}}":            "'p95'",
		header + "events: [{at: 0s}]":                               "'/events/0'",
		header + "events: [{at: 0s, drift: {}, cordon: {}}]":        "'/events/0'",
		header + "events: [{at: 0s, scale: {target: deploy/shop}}]": "'replicas'",
	} {
		assert.ErrorContains(t, validate(documents(t, []byte(text))[0]), where, text)
	}
}

func TestEveryFieldIsDescribed(t *testing.T) {
	for _, p := range everyPlace() {
		for key, field := range p.Properties {
			assert.True(t, strings.HasSuffix(field.Description, "."), p.at(key))
		}
	}
}
