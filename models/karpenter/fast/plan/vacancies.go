package plan

import (
	"slices"

	"github.com/samber/lo"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// vacancy is a node that pods may go to, as one refresh found it.
type vacancy struct {
	nodeInTurn
	room   cluster.Resources
	taints *cluster.Taints
	shape  *cluster.Shape
}

// nodeInTurn is a node with its place in the order that Karpenter tries them: initialized ones first, then by name.
type nodeInTurn struct {
	node    *Node
	booting bool
}

func inTurn(a, b nodeInTurn) int {
	if a.booting != b.booting {
		return lo.Ternary(a.booting, 1, -1)
	}
	return byName(a.node, b.node)
}

// vacancyLog is the latest changes to vacancies, from which each fitList catches up when it is next read.
type vacancyLog struct {
	vacancyChanges []vacancyChange
	logStart       int // the number of the first of them
}

type vacancyChange struct{ before, after *vacancy }

// dropVacancyLog has every fitList made anew.
func (l *vacancyLog) dropVacancyLog() {
	l.logStart += len(l.vacancyChanges) + 1
	l.vacancyChanges = l.vacancyChanges[:0]
}

func (ix *nodeIndex) setVacancy(n *Node, vacant bool) {
	before := n.vacancy
	if before == nil && !vacant {
		return
	}
	n.vacancy = nil
	if vacant {
		now := vacancy{nodeInTurn{n, !n.initialized()}, n.room, n.taints, n.Shape}
		if before != nil && *before == now {
			n.vacancy = before
			return
		}
		n.vacancy = new(now)
	}
	if len(ix.vacancyChanges) > 2*len(ix.nodes) { // catching up would cost more than starting anew
		ix.dropVacancyLog()
	}
	ix.vacancyChanges = append(ix.vacancyChanges, vacancyChange{before, n.vacancy})
}

// fitList is the nodes that have room for one pod of a class, and no taint or label that bars it however far it is
// relaxed. Classes that ask the same of a node share one.
type fitList struct {
	nodes []nodeInTurn
	upTo  int // the number of the next change in the vacancyLog

	class *podClass

	// The first `full` nodes have no room left for such a pod in the simulation `fullIn`.
	full, fullIn int
}

type fitKey struct {
	requests  cluster.Resources
	placement *cluster.Placement
}

func (cat *catalog) fitListOf(k *podClass) *fitList {
	if k.fitList != nil {
		return k.fitList
	}
	key := fitKey{k.Requests, k.Placement}
	if cat.fitLists[key] == nil {
		cat.fitLists[key] = &fitList{class: k}
	}
	k.fitList = cat.fitLists[key]
	return k.fitList
}

func (ix *nodeIndex) fits(l *fitList, v *vacancy) bool {
	k := l.class
	if v == nil || !k.Requests.Fits(&v.room) || !k.OnTaints(v.taints).Tolerated {
		return false
	}
	suits, known := k.suitedShapes.Get(v.shape.ID)
	if !known {
		// Only the labels that the node has can rule it out: a pod placed earlier may define another.
		agrees := func(r scheduling.Requirements) bool {
			return len(r) == 0 || ix.reqsOfShape(v.shape).all().Intersects(r) == nil
		}
		suits = ix.noShortcuts || slices.ContainsFunc(k.nodeTerms, agrees)
		k.suitedShapes.Put(v.shape.ID, suits)
	}
	return suits
}

// nodesFitting returns a class's fitList, up to date.
func (ix *nodeIndex) nodesFitting(k *podClass) *fitList {
	l := ix.fitListOf(k)
	if l.upTo < ix.logStart {
		ix.refill(l)
	} else {
		for _, change := range ix.vacancyChanges[l.upTo-ix.logStart:] {
			ix.apply(l, change)
		}
	}
	l.upTo = ix.logStart + len(ix.vacancyChanges)
	return l
}

func (ix *nodeIndex) refill(l *fitList) {
	l.nodes = l.nodes[:0]
	var booting []nodeInTurn
	for _, n := range ix.nodes {
		switch {
		case !ix.fits(l, n.vacancy):
		case n.vacancy.booting:
			booting = append(booting, n.vacancy.nodeInTurn)
		default:
			l.nodes = append(l.nodes, n.vacancy.nodeInTurn)
		}
	}
	l.nodes = append(l.nodes, booting...)
}

func (ix *nodeIndex) apply(l *fitList, change vacancyChange) {
	fitted, fits := ix.fits(l, change.before), ix.fits(l, change.after)
	if fitted && fits && change.before.booting == change.after.booting {
		return
	}
	if fitted {
		i, _ := slices.BinarySearchFunc(l.nodes, change.before.nodeInTurn, inTurn)
		l.nodes = slices.Delete(l.nodes, i, i+1)
	}
	if fits {
		i, _ := slices.BinarySearchFunc(l.nodes, change.after.nodeInTurn, inTurn)
		l.nodes = slices.Insert(l.nodes, i, change.after.nodeInTurn)
	}
}
