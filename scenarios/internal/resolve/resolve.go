package resolve

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

const defaultTimeout = 30 * 24 * time.Hour

type resolver struct {
	doc    tree.Value
	faults *tree.Faults
	out    *spec.Scenario

	namespace string   // of applied manifests that name none
	replaced  []string // as in Input

	initial  catalog
	current  catalog            // as the events so far have left it
	deleted  catalog            // the workloads and NodePools that they have deleted
	versions []*manifest.Object // every object at 0s, then each that an event applies
	// workloads are the copies handed out, by Ref, which get their timing last.
	workloads map[string][]*cluster.Manifest
	templates map[string][]*manifest.Object // by Ref, the first version to have each pod template
	admission manifest.Set                  // what the admission of pods reads, which no event changes
	pods      int                           // replicas of all current workloads

	// needCloud are checks of events against the cloud, whose default zones depend on the events.
	needCloud []func()
	// assumedZones words the pairs of a zone's name and ID that the input does not show.
	assumedZones []string

	demand   demandState
	requests requestState

	warnings, assumptions notes
}

// Resolve returns the scenario that the input describes, or nil after a fault.
func (in Input) Resolve(faults *tree.Faults) *spec.Scenario {
	r := &resolver{
		doc: tree.Read(in.scenario(), "", faults), faults: faults, out: &spec.Scenario{}, namespace: in.Namespace, replaced: in.Replaced,
		initial: newCatalog(in.Objects, faults), workloads: map[string][]*cluster.Manifest{}, templates: map[string][]*manifest.Object{},
	}
	r.readHeader(in.Name)
	if faults.Len() == 0 && len(r.initial.sorted("NodePool")) == 0 && len(r.writtenGroups().List()) == 0 {
		faults.Add(in.Origin, "", "no NodePool was found; add its manifest to the inputs (kubectl get nodepools,ec2nodeclasses -o yaml), or give the Scenario clusterAutoscaler.nodeGroups")
	}
	if faults.Len() > 0 {
		return nil
	}
	unused := slices.Concat(in.Unused, manifest.Link(r.initial, faults))
	slices.SortFunc(unused, func(a, b manifest.Note) int {
		return cmp.Or(cmp.Compare(a.Format, b.Format), cmp.Compare(a.Subject, b.Subject))
	})
	for _, note := range unused {
		if note.Format == manifest.MissingPods {
			r.warnings.about(note.Format, note.Subject)
		}
	}
	r.current, r.deleted, r.admission = maps.Clone(r.initial), catalog{}, manifest.NewSet(r.initial.sorted())
	r.readKarpenter(r.doc.Get("karpenter"))
	r.out.Objects = r.admit(r.initial.sorted())
	r.readEvents(r.doc.Get("events"))
	maps.Copy(r.current, r.deleted) // what follows concerns all that ever ran
	r.readCloud(r.doc.Get("cloud"))
	r.readNodeGroups()
	for _, check := range r.needCloud {
		check()
	}
	r.readAutoscaler(r.doc.Get("clusterAutoscaler"))
	r.readDemand(r.doc.Get("demand"))
	r.readTimings(r.doc.Get("workloads"))
	r.readSweep(r.doc.Get("sweep"))
	r.readExpectations(r.doc.Get("expect"))
	if faults.Len() == 0 { // starting nodes are judged by the cloud, which must be sound
		r.readNodes(r.doc.Get("nodes"))
	}
	r.checkOpenLabels()
	if faults.Len() > 0 {
		return nil
	}
	r.labelNamespaces()
	r.advise()
	r.warnOfMixedLabels()
	r.note(manifest.Notes{Warnings: unused})
	r.out.Warnings, r.out.Assumptions = slices.Concat(in.Warnings, r.warnings.sentences()), r.assumptions.sentences()
	return r.out
}

func (r *resolver) readHeader(name string) {
	doc, out := r.doc, r.out
	doc.Fields("apiVersion", "kind", "name", "start", "timeout", "duration", "seed", "manifests",
		"cloud", "nodes", "podAges", "workloads", "karpenter", "clusterAutoscaler", "demand", "events", "sweep", "expect")
	out.Name = cmp.Or(doc.Get("name").Word(), name)
	out.Start = readStart(doc.Get("start"))
	out.Seed = doc.Get("seed").Int(0, math.MaxInt64-maxSeeds, 1)
	out.PodAgesByNode = doc.Get("podAges").OneOf("mixed", "byNode") == "byNode"

	end := doc.Get("timeout")
	if duration := doc.Get("duration"); duration.Given() {
		if end.Given() {
			duration.Fail("timeout is given too; keep duration to run exactly that long or timeout to stop once settled, and remove the other or set it to null")
		}
		end, out.RunToEnd = duration, true
	}
	if out.Timeout = end.Duration(defaultTimeout); out.Timeout == 0 {
		end.Fail("leaves no time to run; give more than 0s")
	}
}

// admit hands out objects, given in order, that now exist in the cluster.
func (r *resolver) admit(objects []*manifest.Object) (out spec.Objects) {
	for _, o := range objects {
		r.versions = append(r.versions, o)
		switch {
		case o.NodeClass != nil:
			out.NodeClasses = append(out.NodeClasses, o.NodeClass)
		case o.NodePool != nil:
			if o.NodePool.Spec.Replicas != nil && !r.out.Karpenter.StaticCapacity {
				o.Value(r.faults).Get("spec", "replicas").Fail(
					"a static NodePool needs a feature gate that is off; set karpenter.featureGates.StaticCapacity to true in the Scenario")
			}
			out.NodePools = append(out.NodePools, o.NodePool)
		case o.PDB != nil:
			out.PDBs = append(out.PDBs, o.PDB)
		case o.Workload != nil:
			out.Workloads = append(out.Workloads, r.admitWorkload(o))
		default:
			r.admitDemand(o, &out)
			r.admitRequest(o, &out)
		}
	}
	return out
}

func (r *resolver) admitWorkload(o *manifest.Object) *cluster.Manifest {
	workload := r.admitPods(o, o.Workload)
	earlier := r.workloads[o.Ref()]
	if len(earlier) > 0 {
		r.pods -= earlier[len(earlier)-1].Replicas
	}
	if r.pods+workload.Replicas > manifest.MaxPods && r.pods <= manifest.MaxPods {
		o.Value(r.faults).Get("spec", "replicas").Fail("brings the workloads to %d pods, above the limit of %d; simulate a part of the cluster",
			r.pods+workload.Replicas, manifest.MaxPods)
	}
	r.pods += workload.Replicas
	r.checkNamesakes(o)
	workload.Revision = r.revisionOf(o)
	r.warnOfSurge(workload)
	r.workloads[o.Ref()] = append(earlier, workload)
	return workload
}

// admitPods returns a copy of an object's workload or PodTemplate, with what admission adds to its pods.
func (r *resolver) admitPods(o *manifest.Object, written *cluster.Manifest) *cluster.Manifest {
	var notes manifest.Notes
	admitted := manifest.Admit(r.admission, o.Template(r.faults), written, &notes)
	r.note(notes)
	return admitted
}

func (r *resolver) labelNamespaces() {
	r.out.Namespaces = map[string]map[string]string{}
	for _, o := range r.versions {
		if o.Workload == nil && o.PodTemplate == nil || r.out.Namespaces[o.Namespace] != nil {
			continue
		}
		labels := map[string]string{}
		if namespace := r.initial["namespace/"+o.Namespace]; namespace != nil {
			maps.Copy(labels, namespace.NamespaceLabels)
		}
		labels[corev1.LabelMetadataName] = o.Namespace
		r.out.Namespaces[o.Namespace] = labels
	}
}
