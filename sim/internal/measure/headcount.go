package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// headcount counts nodes from when they are asked for until they are gone. One that
// never got an instance was no node, which is known only afterwards.
type headcount struct {
	starting int
	changes  []arrival
	launched map[int]bool // by node ID
	claimed  int
}

type arrival struct {
	at       time.Duration
	id, step int
}

func attachHeadcount(c *cluster.Cluster) *headcount {
	h := &headcount{launched: map[int]bool{}}
	for _, n := range c.Nodes {
		h.changes, h.launched[n.ID] = append(h.changes, arrival{0, n.ID, 1}), n.Reached(cluster.Launched)
	}
	h.starting = len(h.changes)
	c.On(func(e cluster.Event) {
		h.changes, h.claimed = append(h.changes, arrival{e.At, e.Node.ID, 1}), h.claimed+1
	}, cluster.ClaimCreated)
	c.On(func(e cluster.Event) { h.launched[e.Node.ID] = true }, cluster.Launched)
	c.On(func(e cluster.Event) { h.changes = append(h.changes, arrival{e.At, e.Node.ID, -1}) }, cluster.ClaimGone)
	return h
}

// steps has one for 0s, and one for each change since.
func (h *headcount) steps() result.Steps {
	steps, nodes := result.Steps{{}}, 0.0
	for i, change := range h.changes {
		if !h.launched[change.id] {
			continue
		}
		nodes += float64(change.step)
		if i < h.starting {
			steps[0].Value = nodes
		} else {
			step(&steps, change.at, nodes)
		}
	}
	return steps
}

func (h *headcount) fill(s *result.Summary) {
	steps := h.steps()
	s.StartingNodes, s.FinalNodes = int(steps[0].Value), int(steps[len(steps)-1].Value)
	for _, step := range steps {
		s.PeakNodes = max(s.PeakNodes, int(step.Value))
	}
}
