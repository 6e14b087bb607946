package world

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/kube/scheduler"
)

func TestPodsGoInTurnToTheNodesThatHaveRoom(t *testing.T) {
	nodeOf := map[*StartingPod]rune{}
	node := func(name rune, pods int, roomAt time.Duration) share {
		s := share{roomAt: roomAt}
		for range pods {
			pod := &StartingPod{}
			nodeOf[pod], s.pods = name, append(s.pods, pod)
		}
		return s
	}
	for want, shares := range map[string][]share{
		"abcabca": {node('a', 3, 0), node('b', 2, 0), node('c', 2, 0)},
		"aaabb":   {node('a', 3, 0), node('b', 2, time.Second)},
		"aabbaba": {node('a', 4, 0), node('b', 3, 2*scheduler.ClientLimit.Every)},
	} {
		var got []rune
		for _, pod := range orderOfBinding(shares) {
			got = append(got, nodeOf[pod])
		}
		assert.Equal(t, want, string(got))
	}
}
