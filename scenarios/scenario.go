// Package scenarios reads what driftsim simulates: ordinary Kubernetes and
// Karpenter manifests, and Scenario documents that say what happens
// to them. The format is described in docs/scenario.md.
//
// Input is either refused, with an [Error] for each fault, or becomes a
// [Scenario] that lists what it leaves out and what it assumes.
package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/scenarios/internal/resolve"
)

// Scenario is a validated experiment. It never changes, so goroutines may share it.
type Scenario struct {
	input  resolve.Input
	spec   *spec.Scenario
	vars   []string
	origin *origin
}

// With returns a copy of the scenario with each "path=value" setting made, in
// order, and validated afresh. The value is YAML; null removes a field.
//
// A path leads into the Scenario document, as in "karpenter.driftInterval=5m" or
// "workloads[1].startup=3m", where an index one past the end appends. After
// "kind/name:" it leads into a manifest: "deployment/checkout:spec.replicas=40".
// "kind/name=null" drops a manifest, and "axis=name" picks a variant of sweep.vary.
func (s *Scenario) With(settings ...string) (*Scenario, error) {
	var (
		faults  tree.Faults
		parsed  []resolve.Setting
		origins []string
	)
	for _, text := range settings {
		origin := tree.Place{File: "setting " + text}
		origins = append(origins, origin.File)
		if setting, ok := resolve.ParseSetting(text, origin, &faults); ok {
			parsed = append(parsed, setting)
		}
	}
	changed := &Scenario{input: s.input.With(parsed, &faults), vars: s.vars, origin: s.origin}
	if faults.Len() == 0 {
		changed.spec = changed.input.Resolve(&faults)
	}
	if faults.Len() == 0 {
		return changed, nil
	}
	// The scenario was sound, so the settings also caused the faults found elsewhere.
	for i, fault := range faults.List {
		if !slices.Contains(origins, fault.File) {
			faults.List[i].Message += " (after setting " + strings.Join(settings, ", ") + ")"
		}
	}
	return nil, joined(faults)
}

// Spec is the resolved scenario, for package sim. It is not part of the public
// API, and must not be changed.
func (s *Scenario) Spec() *spec.Scenario { return s.spec }

// Name is the Scenario's name or, if it gives none, that of its file or of the first input.
func (s *Scenario) Name() string { return s.spec.Name }

// Warnings says what in the input is not modelled, or is probably not meant.
func (s *Scenario) Warnings() []string { return slices.Clone(s.spec.Warnings) }

// Assumptions lists the defaults that bear on the result.
func (s *Scenario) Assumptions() []string { return slices.Clone(s.spec.Assumptions) }

// Describe counts what the scenario holds, on one line:
// "1 NodePool, 3 Deployments with 42 pods, 1 DaemonSet, 2 PDBs, 1 event".
func (s *Scenario) Describe() string {
	workloads, pods := map[cluster.Kind]int{}, map[cluster.Kind]int{}
	for _, w := range s.spec.Objects.Workloads {
		workloads[w.Kind]++
		pods[w.Kind] += w.Replicas
	}
	var parts []string
	if pools := len(s.spec.Objects.NodePools); pools > 0 {
		parts = append(parts, count(pools, "NodePool"))
	}
	if groups := len(s.spec.Groups); groups > 0 {
		parts = append(parts, count(groups, "node group"))
	}
	for _, kind := range []cluster.Kind{cluster.Deployment, cluster.StatefulSet, cluster.Job} {
		if workloads[kind] > 0 {
			parts = append(parts, count(workloads[kind], string(kind))+" with "+count(pods[kind], "pod"))
		}
	}
	if daemonSets := workloads[cluster.DaemonSet]; daemonSets > 0 {
		parts = append(parts, count(daemonSets, "DaemonSet"))
	}
	if pdbs := len(s.spec.Objects.PDBs); pdbs > 0 {
		parts = append(parts, count(pdbs, "PDB"))
	}
	if hpas := len(s.spec.Objects.HPAs); hpas > 0 {
		parts = append(parts, count(hpas, "HPA"))
	}
	if requests := len(s.spec.Objects.Requests); requests > 0 {
		parts = append(parts, count(requests, "ProvisioningRequest"))
	}
	return strings.Join(append(parts, count(len(s.spec.Events), "event")), ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
