package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

// annotatedComparison has a Deployment that loses its probe and gets worse, and a PDB that is removed.
func annotatedComparison() *result.Comparison {
	const web, file = "deployment/shop/web", "./k8s/a,b: 5%.yaml"
	return &result.Comparison{
		Scenario: "shop", Engine: "fast",
		Edits: []result.Edit{
			{Object: web, Kind: result.Changed, Path: "metadata.labels.team", File: file, Line: 4},
			{Object: web, Kind: result.Changed, Path: "spec.replicas", File: file, Line: 7},
			{Object: web, Kind: result.Removed, Path: "spec.template.spec.containers[0].readinessProbe", File: file, Line: 20},
			{Object: "pdb/shop/db", Kind: result.Removed},
		},
		LostProtection: []result.LostProtection{
			{Kind: "readinessProbe", Object: web, Text: "No probe.\n::error::", EditedObjects: []string{web}},
			{Kind: "pdb", Object: "statefulset/shop/db", Text: "No PDB.", EditedObjects: []string{"pdb/shop/db"}},
		},
		Changes: []result.Change{
			{Measure: "minWarmShare:shop/web", Finding: result.Regression, Base: 1, New: 0.5, EditedObjects: []string{web}, Traced: true},
			{Measure: "rolloutSeconds", Finding: result.Regression, Base: 60, New: 120, EditedObjects: []string{web}, Traced: true},
		},
		Warnings: result.NewAndGone[string]{New: []string{"One: deployment/shop/web.", "Another: deployment/shop/web-2.", "A third: shop/web."}},
	}
}

func commandsFor(t *testing.T, c *result.Comparison) []string {
	var text strings.Builder
	require.NoError(t, ComparisonGitHub(&text, c))
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

func TestGitHubAnnotatesTheEditBehindEachFailure(t *testing.T) {
	const file = "file=k8s/a%2Cb%3A 5%25.yaml"
	starts := []string{
		"::error title=Lost protection (driftsim)," + file + `,line=20::No probe.\n::error::%0AThe edit: `,
		"::error title=Lost protection (driftsim)::No PDB.%0AThe edit: PDB shop/db is removed.",
		"::error title=Regression (driftsim)," + file + ",line=7::Lowest warm share of shop/web went from 100%25 to 50%25.%0ARollout",
		"::warning title=New warning (driftsim)," + file + ",line=7::One: deployment/shop/web.%0AA third",
		"::warning title=New warning (driftsim)::Another: ",
	}
	commands := commandsFor(t, annotatedComparison())
	require.Len(t, commands, len(starts))
	for i, start := range starts {
		assert.True(t, strings.HasPrefix(commands[i], start), commands[i])
	}
}

func TestAChangeThatPassesStillShowsTheNodesThatItDrifts(t *testing.T) {
	c := &result.Comparison{Passed: true, Merge: &result.Merge{StartingNodes: 12, NodesDrifted: 9}, Edits: []result.Edit{
		{Object: "nodepool/default", Path: "spec.limits.cpu", File: "pool.yaml", Line: 20},
		{Object: "nodepool/default", Path: "spec.template.spec.taints", File: "pool.yaml", Line: 9},
	}}
	assert.Equal(t, []string{"::warning title=Rollout on merge (driftsim),file=pool.yaml,line=9::Merging it drifts 9 of 12 nodes."},
		commandsFor(t, c))
	var comment strings.Builder
	require.NoError(t, ComparisonMarkdown(&comment, c))
	assert.Regexp(t, `^### PASS: .* Merging it drifts 9 of 12 nodes\n`, comment.String())
}

func TestGitHubGetsNoMoreErrorsThanItShows(t *testing.T) {
	var c result.Comparison
	for i := range 30 {
		object := fmt.Sprint("deployment/shop/web-", i)
		c.Edits = append(c.Edits, result.Edit{Object: object, Kind: result.Added, File: "a.yaml", Line: i + 1})
		c.Changes = append(c.Changes, result.Change{
			Measure: fmt.Sprint("outageSeconds:shop/web-", i), Finding: result.Regression, New: float64(i), EditedObjects: []string{object},
		})
	}
	commands := commandsFor(t, &c)
	require.Len(t, commands, 10)
	assert.Contains(t, commands[0], "line=30::", "the longest outage")
	assert.Contains(t, commands[9], "And 21 more")
}

func TestGitLabGetsWhatHasAPlaceWithFingerprintsThatLast(t *testing.T) {
	issuesOf := func(c *result.Comparison) (issues []codeQualityIssue) {
		var text strings.Builder
		require.NoError(t, ComparisonGitLab(&text, c))
		require.NoError(t, json.Unmarshal([]byte(text.String()), &issues))
		return issues
	}
	later := annotatedComparison()
	later.Edits[1].Line, later.Changes[0].New = 9, 0.4
	var places []string
	fingerprints := map[string]bool{}
	for i, issue := range issuesOf(annotatedComparison()) {
		assert.Equal(t, "k8s/a,b: 5%.yaml", issue.Location.Path)
		assert.Equal(t, issue.Fingerprint, issuesOf(later)[i].Fingerprint)
		fingerprints[issue.Fingerprint] = true
		places = append(places, fmt.Sprint(issue.Severity, " ", issue.Location.Lines.Begin))
	}
	assert.Equal(t, []string{"critical 20", "critical 7", "critical 7", "minor 7", "minor 7"}, places)
	assert.Len(t, fingerprints, 5)
	assert.NotNil(t, issuesOf(&result.Comparison{}), "GitLab refuses null")
}

func TestJUnitPlacesACaseAtItsEdit(t *testing.T) {
	var text strings.Builder
	require.NoError(t, ComparisonJUnit(&text, annotatedComparison()))
	var cases []string
	for _, c := range suiteOf(t, text.String()).Cases {
		cases = append(cases, fmt.Sprint(c.Name, " @ ", c.File, ":", c.Line))
	}
	assert.Equal(t, []string{
		"deployment/shop/web keeps its readiness probe @ k8s/a,b: 5%.yaml:20", "statefulset/shop/db keeps its PDB @ :0",
		"minWarmShare:shop/web @ k8s/a,b: 5%.yaml:7", "rolloutSeconds @ k8s/a,b: 5%.yaml:7",
	}, cases)
}
