package cluster_test

import (
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func TestSelectorsAndTermsFindTheirWorkloads(t *testing.T) {
	c := cluster.New(engine.NewLoop(time.Time{}, 0), 1, nil)
	add := func(namespace, name, tier, pod string) *cluster.Workload {
		m := modeltest.Deployment(name, 1, pod)
		m.Namespace, m.Template.Labels = namespace, map[string]string{"app": name, "tier": tier}
		return c.AddWorkload(m)
	}
	avoidsWeb := func(scope string) string {
		return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}" + scope + "}]}}"
	}
	web, api := add("shop", "web", "front", avoidsWeb("")), add("shop", "api", "front", avoidsWeb(", namespaces: [blog, shop]"))
	add("shop", "db", "back", modeltest.Requesting("cpu: 1"))
	blog := add("blog", "web", "front", modeltest.Requesting("cpu: 1"))
	keys := func(found []*cluster.Workload) []string {
		return lo.Map(found, func(w *cluster.Workload, _ int) string { return w.Key() })
	}

	for text, want := range map[string][]string{
		"":                           {"shop/web", "shop/api", "shop/db"},
		"tier=front":                 {"shop/web", "shop/api"},
		"tier=back,app=web":          {},
		"tier=front,app notin (web)": {"shop/api"},
		"app in (db,web)":            {"shop/web", "shop/db"},
	} {
		selector := lo.Must(metav1.ParseToLabelSelector(text))
		assert.Equal(t, want, keys(c.Selected("shop", selector)), text)
		assert.Equal(t, lo.Contains(want, "shop/web"), web.SelectedBy(selector), text)
	}
	assert.Empty(t, c.Selected("shop", nil))
	assert.Equal(t, []string{"shop/web"}, keys(c.Concerned(web.Affinities[0])))
	assert.Equal(t, []string{"shop/web", "blog/web"}, keys(c.Concerned(api.Affinities[0])))

	for w, want := range map[*cluster.Workload][]string{web: {"shop/web", "shop/api"}, blog: {"shop/api"}, api: {}} {
		var owners []*cluster.Workload
		c.TermsAbout(w, func(owner *cluster.Workload, _ cluster.Affinity) { owners = append(owners, owner) })
		assert.Equal(t, want, keys(owners), w.Key())
	}
}
