package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// realPool is one NodePool's part of a real rollout.
type realPool struct {
	name   string
	nodes  []result.RealNode
	stalls []result.Stall
}

// RealCourse lays out a real rollout as Course does a run. Its nodes are the outdated ones, and its waits the stalls.
func RealCourse(e *result.Explanation) html.Course {
	names := lo.Uniq(lo.Map(e.Timeline, func(n result.RealNode, _ int) string { return n.NodePool }))
	slices.Sort(names)
	pools := lo.Map(names, func(name string, _ int) realPool {
		return realPool{
			name:   name,
			nodes:  lo.Filter(e.Timeline, func(n result.RealNode, _ int) bool { return n.NodePool == name }),
			stalls: lo.Filter(e.Stalls, func(s result.Stall, _ int) bool { return s.NodePool == name }),
		}
	})
	waits := waitsOf(lo.Map(e.Stalls, spanOfStall))
	c := course{
		Run: &result.Run{Waits: waits, Findings: e.Findings}, pools: indexOf(names), workloads: indexOf[string](nil),
		causes: indexOf(lo.Map(waits, func(w result.Wait, _ int) result.Blocker { return blockerOf(w) })),
	}
	verdict, _ := narrative.WholeExplanation(e)
	laidOut := html.Course{
		Title: "The real rollout", Start: calendar(e.Start), Seconds: e.ObservedSeconds, ActiveSeconds: e.ObservedSeconds,
		Summary: paragraphsOf(verdict), Findings: findingsOf(e.Findings), Phases: words.Phases[:],
		Charts: []html.Chart{realChart("Outdated nodes over time", e.Timeline)},
		Nodes:  lo.Map(RealNodes(e), c.node), PoolTable: realPoolTable(pools),
		Pools: lo.Map(pools, func(pool realPool, _ int) html.Pool { return c.realPool(e, pool) }),
	}
	laidOut.Causes = lo.Map(c.causes.all, c.cause)
	if len(e.Stalls) > 0 {
		laidOut.Tables = append(laidOut.Tables, sortable("Stalls", narrative.StallTable(e), e.Stalls, sortKeys[result.Stall]{
			"FOR": func(s result.Stall) *float64 { return number(s.Seconds) },
		}))
	}
	return laidOut
}

func spanOfStall(s result.Stall, _ int) result.WaitSpan {
	cause := result.Blocker{Cause: s.Cause, Object: s.Object}
	return result.WaitSpan{Blocker: cause, From: s.StartSeconds, To: s.StartSeconds + s.Seconds}
}

// RealNodes gives each outdated node the phases that were logged. One that was not logged has no span.
func RealNodes(e *result.Explanation) []result.NodeLife {
	return lo.Map(e.Timeline, func(n result.RealNode, _ int) result.NodeLife {
		life := result.NodeLife{Name: n.Name, Pool: n.NodePool, Starting: true, Gone: n.GoneSeconds != nil}
		end := lo.FromPtrOr(n.GoneSeconds, e.ObservedSeconds)
		begins := []struct {
			phase result.Phase
			at    *float64
		}{{result.Outdated, new(0.0)}, {result.Waiting, n.DisruptedSeconds}, {result.Draining, n.DrainingSeconds}}
		for _, step := range slices.Backward(begins) {
			if step.at != nil && (*step.at < end || len(life.Spans) == 0) {
				life.Spans = slices.Insert(life.Spans, 0, result.Span{Phase: step.phase, From: min(*step.at, end), To: end})
				end = min(*step.at, end)
			}
		}
		if n.DisruptedSeconds != nil {
			life.Removal = "Drifted"
		}
		return life
	})
}

func realChart(title string, nodes []result.RealNode) html.Chart {
	// A node counts from a time, if it has that, until it is gone.
	count := func(from func(result.RealNode) *float64) result.Steps {
		return sum(lo.Map(nodes, func(n result.RealNode, _ int) (steps result.Steps) {
			if from(n) != nil {
				steps = append(steps, result.Step{Seconds: *from(n), Value: 1})
			}
			if n.GoneSeconds != nil {
				steps = append(steps, result.Step{Seconds: *n.GoneSeconds})
			}
			return steps
		}))
	}
	return chartOf(title, "A node is being replaced from being chosen until it is gone.", html.InCount,
		seriesOf("outdated", count(func(result.RealNode) *float64 { return new(0.0) })),
		seriesOf("being replaced", count(func(n result.RealNode) *float64 { return n.DisruptedSeconds })))
}

func (c course) realPool(e *result.Explanation, of realPool) html.Pool {
	pool := html.Pool{Name: words.Printable(of.name), Charts: []html.Chart{realChart("Outdated nodes of "+of.name, of.nodes)}}
	objects := []string{"nodepool/" + of.name}
	slices.SortFunc(of.stalls, func(a, b result.Stall) int { return cmp.Compare(a.StartSeconds, b.StartSeconds) })
	for i, stall := range of.stalls {
		span := spanOfStall(stall, i)
		c.addSpan(&pool.Waits, span.From, span.To, span.Blocker)
		pool.Summary = append(pool.Summary, words.Printable(narrative.StallSentence(e, stall)))
		objects = append(objects, stall.Object)
	}
	pool.Findings = findingsAbout(c.Findings, func(f result.Finding) bool { return slices.Contains(objects, f.Object) })
	return pool
}

func realPoolTable(pools []realPool) html.Table {
	replaced := func(pool realPool) int {
		return lo.CountBy(pool.nodes, func(n result.RealNode) bool { return n.GoneSeconds != nil })
	}
	table := page.NewTable("POOL", "REPLACED", "STALLS")
	for _, pool := range pools {
		table.Add(pool.name, fmt.Sprintf("%d of %d", replaced(pool), len(pool.nodes)), strconv.Itoa(len(pool.stalls)))
	}
	return sortable("Pools", table, pools, sortKeys[realPool]{
		"REPLACED": func(pool realPool) *float64 { return number(replaced(pool)) },
		"STALLS":   func(pool realPool) *float64 { return number(len(pool.stalls)) },
	})
}
