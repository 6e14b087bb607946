package calibrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// leastNewNodes is how many nodes must be left for those that a rollout replaced to be set aside.
const leastNewNodes = 3

// Evidence is what a cluster recorded. The zero value holds none.
type Evidence struct {
	Dump *dump.Cluster
	karpenterlog.Log
}

// Reads reports whether a fit looks at objects of a kind.
func Reads(kind kinds.Kind) bool {
	return slices.Contains([]string{"NodeClaim", "EC2NodeClass", "NodePool", "Node", "Pod", "ReplicaSet"}, kind.Name)
}

type notes []string

func (n *notes) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

// Fitted is a calibration, with what it takes to check it.
type Fitted struct {
	*result.Calibration
	taintsInReady bool
	beta          bool // the rollout was by a Karpenter before v1
}

// Fit fits all that the evidence shows. Given a scenario, it names only what that has.
func (e *Evidence) Fit(scenario *scenarios.Scenario) (*Fitted, error) {
	c := &result.Calibration{
		APIVersion: result.APIVersion, Latency: []result.Fit{},
		Overrides: []result.FitGroup{}, StartupTaints: []result.FitGroup{}, Workloads: []result.FitGroup{},
	}
	said := append(notes{}, e.Notes...)
	if err := e.CheckNotSilent(); err != nil {
		return nil, err
	}
	if silent := strings.Join(e.Silent, ", "); silent != "" {
		said.add("These logs say nothing of nodes: %s.", silent)
	}
	ls, known := follow(e.Entries), namesIn(scenario)
	r, logged := findRollout(ls, &said)
	c.Rollout = logged
	if e.Dump != nil {
		for _, warning := range e.Dump.Warnings {
			said.add("%s.", warning)
		}
		nodes := lo.KeyBy(e.Dump.Nodes, (*corev1.Node).GetName)
		ls.addClaims(e.Dump, nodes)
		c.Workloads = fitWorkloads(e.Dump, nodes, known.workloads, &said)
	}
	for _, l := range ls.all {
		if known.taints != nil && !known.taints[l.startupTaint] {
			l.startupTaint = ""
		}
	}
	forgetOldBoots(ls.all, r, &said)
	nodes := &nodeFitter{Calibration: c, notes: &said, lives: ls.all, families: familiesOf(known.types)}
	nodes.fit()
	if len(c.Latency)+len(c.Workloads) == 0 && logged == nil {
		return nil, errors.New("nothing can be fitted: no NodeClaim and no workload's pod shows the start and end of a " +
			"step; give a longer log, or a dump of nodeclaims, nodes and pods with their status")
	}
	if len(c.Workloads) == 0 {
		said.add("No workload is fitted: that takes a dump with its running pods.")
	}
	c.Notes = said
	return &Fitted{c, nodes.taintsInReady, slices.ContainsFunc(r, func(l *life) bool { return l.Beta })}, nil
}

// names are those that a fit may use. A nil map allows any.
type names struct {
	types             []*ec2.Type
	workloads, taints map[string]bool
}

func namesIn(scenario *scenarios.Scenario) names {
	if scenario == nil {
		return names{types: ec2.Catalogue()}
	}
	spec := scenario.Spec()
	n := names{spec.Cloud.Types, map[string]bool{}, map[string]bool{}}
	for _, w := range spec.Objects.Workloads {
		n.workloads[w.Ref()] = true
	}
	for _, pool := range spec.Objects.NodePools {
		for _, taint := range pool.Spec.Template.Spec.StartupTaints {
			n.taints[taint.Key] = true
		}
	}
	return n
}

// forgetOldBoots drops the boots of the nodes that a rollout replaced: they had another AMI or other settings.
func forgetOldBoots(all []*life, r rollout, notes *notes) {
	booted := func(l *life) bool {
		return l.at[karpenterlog.Launched].known() && l.at[karpenterlog.Initialized].known()
	}
	if old := lo.CountBy(r, booted); old > 0 && lo.CountBy(all, booted)-old >= leastNewNodes {
		for _, l := range r {
			clear(l.at[:karpenterlog.Initialized+1])
		}
		notes.add("The boots of the nodes that the rollout replaced are left out, since those had the old AMI or settings: %d.", old)
	} else if old > 0 {
		notes.add("Few nodes are new, so the fit includes the boots of those that the rollout replaced: %d.", old)
	}
}
