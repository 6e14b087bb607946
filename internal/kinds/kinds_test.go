package kinds_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/internal/kinds"
)

// Each lookup returns the first match, so a word that two rows share would hide the second.
func TestEveryKindIsFoundByEachOfItsNames(t *testing.T) {
	for _, kind := range kinds.All {
		named, _ := kinds.Named(kind.Name)
		assert.Equal(t, kind, named)
		for _, word := range append([]string{kind.Name, strings.ToUpper(kind.Resource)}, kind.ShortNames...) {
			typed, _ := kinds.Typed(word)
			assert.Equal(t, kind, typed, word)
		}
		assert.True(t, kind.Reads(kind.APIVersion()), kind.Name)
		assert.True(t, kind.HasPods() || !kind.Scalable(), kind.Name)
	}
}

func TestAKindIsKnownByItsGroupInAnyVersion(t *testing.T) {
	deployment, known := kinds.Of("apps/v1beta2", "Deployment")
	assert.True(t, known)
	assert.False(t, deployment.Reads("apps/v1beta2"))
	_, known = kinds.Of("v1", "Pod")
	assert.True(t, known)
	_, known = kinds.Of("apps.kruise.io/v1beta1", "StatefulSet")
	assert.False(t, known)
}

func TestRefs(t *testing.T) {
	assert.Equal(t, "nodepool/default", kinds.Ref("NodePool", "", "default"))
	assert.Equal(t, "deployment/shop/web", kinds.Ref("Deployment", "shop", "web"))
}
