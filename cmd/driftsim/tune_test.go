package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

var printedYAML = regexp.MustCompile(`(?m)^((?:# .*\n)+)(spec:\n(?:  .*\n)+)`)

// paste does to a file what the output of tune tells its reader to do.
func paste(t *testing.T, output, path string) {
	t.Helper()
	documents := strings.Split(read(t, path), "\n---\n")
	snippets := printedYAML.FindAllStringSubmatch(output, -1)
	require.NotEmpty(t, snippets, output)
	for _, snippet := range snippets {
		for comment := range strings.Lines(snippet[1]) {
			words := strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune("# /\n", r) })
			var object, patch map[string]any
			i := slices.IndexFunc(documents, func(document string) bool {
				object = nil
				require.NoError(t, yaml.Unmarshal([]byte(document), &object))
				return strings.EqualFold(object["kind"].(string), words[0]) &&
					object["metadata"].(map[string]any)["name"] == words[len(words)-1]
			})
			require.GreaterOrEqual(t, i, 0, comment)
			require.NoError(t, yaml.Unmarshal([]byte(snippet[2]), &patch))
			delete(object["spec"].(map[string]any), "minAvailable")
			merge(object, patch)
			edited, err := yaml.Marshal(object)
			require.NoError(t, err)
			documents[i] = string(edited)
		}
	}
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(documents, "\n---\n")), 0o666))
}

func merge(into, patch map[string]any) {
	for key, value := range patch {
		if inner, ok := into[key].(map[string]any); ok {
			merge(inner, value.(map[string]any))
		} else {
			into[key] = value
		}
	}
}

func TestPastingTheRecommendationKeepsThePromise(t *testing.T) {
	examples := scenarios.Examples()
	java := examples[slices.IndexFunc(examples, func(e scenarios.Example) bool { return e.Name == "java-slow-start" })]
	for name, c := range map[string]struct {
		manifests, flags, changes string
	}{
		"budgets": {string(java.Text), "--min-available 90%", `schedule: "1-59/15`},
		"two pools, a PDB and an annotation": {
			read(t, "testdata/two-pools.yaml"), "--min-available 75% --min-available api=50% --pdb 1 --do-not-disrupt 3m --interval 0s",
			`(?s)# NodePool default.*maxUnavailable: 1\n.*do-not-disrupt: "3m"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := t.TempDir()
			path := filepath.Join(out, "cluster.yaml")
			require.NoError(t, os.WriteFile(path, []byte(c.manifests), 0o666))
			text := driftsim(t, exitDone, append(strings.Fields("tune --verify=false "+c.flags), path, "--out", out)...).stdout
			require.Regexp(t, c.changes, text)
			tuned := decode[result.Sweep](t, read(t, out, "results.json"))
			i := slices.IndexFunc(tuned.Cells,
				func(c result.Cell) bool { return assert.ObjectsAreEqual(c.Settings, tuned.Recommendation.Settings) })
			paste(t, text, path)

			for engine, seeds := range map[string]string{"fast": "20", "karpenter": "2"} {
				again := decode[result.Sweep](t,
					driftsim(t, exitDone, "run", path, "--engine", engine, "--seeds", seeds, "--format", "json").stdout).Cells[0]
				assert.Zero(t, again.IntervalSeconds)
				assert.Equal(t, tuned.Recommendation.NodePools, again.Budgets)
				for seed, run := range again.Runs {
					promised := tuned.Cells[i].Runs[seed]
					tolerance := map[string]float64{"karpenter": result.Tolerance}[engine]
					assert.InEpsilon(t, *promised.Summary.RolloutSeconds, *run.Summary.RolloutSeconds, tolerance, engine)
					for workload, goal := range tuned.Tuning.Goal.MinAvailable {
						assert.GreaterOrEqual(t, run.Workloads[workload].MinWarmShare, goal, engine)
					}
				}
			}
		})
	}
}
