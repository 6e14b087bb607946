package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const (
	overlay      = "k8s/my overlays/prod"
	frozenBudget = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  disruption:
    budgets:
      - nodes: "1"
      - nodes: "0"
        schedule: 0 9 * * mon-fri
        duration: 8h
`
	webPDB = `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: web}
`
)

// infrastructure has a Scenario, and an overlay that reaches up to its base.
func infrastructure(t *testing.T) map[string]string {
	scenario, manifests, _ := strings.Cut(read(t, twoNodes), "---\n")
	return map[string]string{
		"sim/the $(scenario).yaml":      scenario,
		"k8s/base/all.yaml":             manifests,
		"k8s/base/kustomization.yaml":   "resources: [all.yaml]\n",
		overlay + "/kustomization.yaml": "resources: [../../base]\npatches: [{path: budget.yaml}]\n",
		overlay + "/budget.yaml":        frozenBudget,
	}
}

var (
	shorterFreeze = map[string]string{overlay + "/budget.yaml": strings.Replace(frozenBudget, "8h", "1h", 1)}
	ofOverlay     = []string{"paths", overlay + "\n", "arguments", "sim/the $(scenario).yaml\n--seeds 2\n"}
)

func TestTheActionFailsAChangeAndThenUpdatesItsComment(t *testing.T) {
	p := newPipeline(t, infrastructure(t))
	forkPoint := p.git("rev-parse", "HEAD")
	p.commit(shorterFreeze)
	p.commit(nil)
	p.git("switch", "main")
	p.commit(map[string]string{"k8s/base/all.yaml": "what main does later plays no part: ["})
	p.git("switch", "change")
	const others = "<!-- driftsim compare: driftsim --> quoted by someone else"
	putFile(t, `{"comments": [{"body": "`+others+`", "url": "pull/7#issuecomment-0"}]}`, p.home, "comments.json")

	failed := p.runAction(ofOverlay...)
	require.Equal(t, 1, failed.status, failed.log)
	assert.Equal(t, []string{"fail", "1", forkPoint},
		[]string{failed.outputs["verdict"], failed.outputs["status"], failed.outputs["base"]})
	assert.Contains(t, failed.log, "::\n::error title=Lost protection (driftsim),file="+overlay+"/budget.yaml,line=10::")
	assert.Contains(t, failed.summary, "### FAIL: ")
	assert.Contains(t, failed.summary, "("+overlay+"/budget.yaml:10)")
	assert.NotContains(t, failed.summary+read(t, failed.outputs["report"], "comparison.json"), os.TempDir())
	assert.Equal(t, []string{others, failed.summary}, p.comments())
	assert.Empty(t, p.run(failed.checkout, "git", "status", "--porcelain"))
	assert.NotContains(t, p.run(failed.checkout, "git", "worktree", "list"), "\n")

	p.commit(map[string]string{overlay + "/budget.yaml": frozenBudget})
	passed := p.runAction(ofOverlay...)
	require.Equal(t, 0, passed.status, passed.log)
	assert.Equal(t, "pass", passed.outputs["verdict"])
	assert.Equal(t, []string{others, passed.summary}, p.comments())

	p.commit(map[string]string{overlay + "/budget.yaml": "["})
	broken := p.runAction(ofOverlay...)
	assert.Equal(t, 2, broken.status)
	assert.Contains(t, broken.log, "new/"+overlay+"/budget.yaml")
	assert.Contains(t, p.comments()[1], "### ERROR", "no earlier PASS stays")
}

func TestTheActionComparesAMergeCommitWithTheBranchThatItJoins(t *testing.T) {
	p := newPipeline(t, infrastructure(t))
	p.commit(map[string]string{"README.md": "Harmless."})
	p.git("switch", "main")
	p.commit(shorterFreeze)
	p.git("switch", "--create", "merged")
	p.git("merge", "--no-edit", "change")
	got := p.runAction(append(ofOverlay, "binary", filepath.Join(p.home, "driftsim"), "release", "file:///absent")...)
	require.Equal(t, 0, got.status, got.log)
	assert.Equal(t, p.git("rev-parse", "main"), got.outputs["base"])
}

func TestTheActionTakesPathsThatAreNewDeletedOrRendered(t *testing.T) {
	files := infrastructure(t)
	files["old/pdb.yaml"], files["chart/pdb.in"] = webPDB, webPDB
	p := newPipeline(t, files)
	p.commit(map[string]string{
		"old/pdb.yaml": "", "moved/pdb.yaml": webPDB, "chart/pdb.in": strings.Replace(webPDB, "app: web", "app: wbe", 1),
	})
	gate := func(paths string, more ...string) job {
		return p.runAction(append(append(ofOverlay, "paths", paths), more...)...)
	}
	assert.Contains(t, gate(overlay+"\n old\r\n\nmoved").summary, "### PASS: the two sides differ in nothing")

	deleted := gate(overlay+"\nold", "token", "read")
	assert.Equal(t, 1, deleted.status, "a token that cannot comment changes nothing")
	assert.Contains(t, deleted.log, "::error title=Lost protection (driftsim)::")
	assert.Contains(t, deleted.log, "no comment was written")

	rendered := gate(overlay+"\nweb.yaml", "render", `test -z "${GH_TOKEN:-}"; cp chart/pdb.in web.yaml`, "name", "web")
	assert.Contains(t, rendered.log, "file=web.yaml,line=7::")
	assert.Len(t, p.comments(), 2, "each name has its own")

	first := gate("moved", "comment", "false")
	assert.Equal(t, []string{"0", "skipped"}, []string{first.outputs["status"], first.outputs["verdict"]})
	assert.NotContains(t, p.comments(), first.summary)
}

func TestTheActionNeverPassesWhatItCannotCompare(t *testing.T) {
	p := newPipeline(t, infrastructure(t))
	p.commit(nil)
	refuses := func(message string, inputs ...string) {
		got := p.runAction(append(ofOverlay, inputs...)...)
		assert.Equal(t, []string{"2", "error"}, []string{strconv.Itoa(got.status), got.outputs["verdict"]}, got.log)
		assert.Contains(t, got.log, message)
	}
	refuses("--path typo is in neither checkout", "paths", "typo")
	refuses("name the paths", "paths", "\n")
	refuses("name the base", "base", "")
	refuses("cannot fetch absent", "base", "absent")
	refuses("already part of change", "base", "change")
	refuses("the render command failed", "render", "false | cat")
	refuses("cannot download checksums.txt", "release", "file://"+p.origin)
	putFile(t, "other content", p.home, "driftsim")
	p.run(p.home, "bash", "-c", "tar -czf driftsim_*.tar.gz driftsim")
	refuses("does not match checksums.txt")
}

type gitLabNote struct {
	ID     int            `json:"id"`
	Body   string         `json:"body"`
	Author map[string]int `json:"author"`
}

// serveGitLab serves one merge request's notes, one to a page, and a release in a folder.
func serveGitLab(t *testing.T, release string) (url string, notes func() []gitLabNote) {
	var lock sync.Mutex
	held := []gitLabNote{{0, "<!-- driftsim compare: driftsim --> quoted by someone else", map[string]int{"id": 1}}}
	mux := http.NewServeMux()
	mux.Handle("/release/", http.StripPrefix("/release/", http.FileServer(http.Dir(release))))
	handle := func(pattern string, answer func(*http.Request) []gitLabNote) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			lock.Lock()
			defer lock.Unlock()
			assert.Equal(t, "secret", r.Header.Get("Private-Token"))
			assert.NoError(t, json.NewEncoder(w).Encode(answer(r)))
		})
	}
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"id": 2}`)) })
	const path = "/projects/3/merge_requests/7/notes"
	handle("GET "+path, func(r *http.Request) []gitLabNote {
		page, _ := strconv.Atoi(r.FormValue("page"))
		return held[min(page-1, len(held)):min(page, len(held))]
	})
	handle("POST "+path, func(r *http.Request) []gitLabNote {
		held = append(held, gitLabNote{len(held), r.FormValue("body"), map[string]int{"id": 2}})
		return nil
	})
	handle("PUT "+path+"/{id}", func(r *http.Request) []gitLabNote {
		id, _ := strconv.Atoi(r.PathValue("id"))
		held[id].Body = r.FormValue("body")
		return nil
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL, func() []gitLabNote {
		lock.Lock()
		defer lock.Unlock()
		return held
	}
}

func TestTheGitLabJobKeepsItsReportsAndOneNote(t *testing.T) {
	var recipe struct {
		Rollout struct {
			Script    []string
			Artifacts struct{ Reports map[string]string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, repository, "deploy/compare-gitlab.yml")), &recipe))
	files := infrastructure(t)
	files["ci/compare.sh"] = read(t, repository, "deploy/compare.sh")
	p := newPipeline(t, files)
	url, notes := serveGitLab(t, p.home)
	gate := func() job {
		return p.runJob(strings.Join(recipe.Rollout.Script, "\n"),
			"DRIFTSIM_RELEASE="+url+"/release", "DRIFTSIM_PATHS=sim\n"+overlay, "GITLAB_TOKEN=secret", "CI_API_V4_URL="+url,
			"CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_IID=7", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+p.git("rev-parse", "main"))
	}
	p.commit(shorterFreeze)
	failed := gate()
	require.Equal(t, 1, failed.status, failed.log)
	reports := recipe.Rollout.Artifacts.Reports
	assert.Contains(t, read(t, failed.checkout, reports["codequality"]), `"path": "`+overlay+`/budget.yaml"`)
	assert.Contains(t, read(t, failed.checkout, reports["junit"]), `file="`+overlay+`/budget.yaml" line="10"`)
	require.Len(t, notes(), 2)
	assert.Contains(t, notes()[1].Body, "### FAIL")

	p.commit(map[string]string{overlay + "/budget.yaml": frozenBudget})
	assert.Equal(t, 0, gate().status)
	require.Len(t, notes(), 2)
	assert.Contains(t, notes()[1].Body, "### PASS")
}
