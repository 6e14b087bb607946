package karpenter

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// typesCacheLife is how long the provider keeps a class's list of instance types. What it learns waits for the next.
const typesCacheLife = 5 * time.Minute

// learning is what the provider has found out about the memory of real nodes. It goes by type and AMI, so a new AMI
// puts Karpenter back on its estimate until a node with that AMI registers.
type learning struct {
	learned  map[typeAndAMI]bool
	listings map[*Class]listing
	learners []func()
}

type typeAndAMI struct{ instanceType, ami string }

// listing says when the provider first listed a class's types for an AMI. The later lists follow at even steps.
type listing struct {
	ami string
	at  time.Duration
}

// OnLearned calls fn after what Karpenter has learned changes a class's Models.
func (f *Fleet) OnLearned(fn func()) { f.learners = append(f.learners, fn) }

func (f *Fleet) startLearning() {
	f.learned, f.listings = map[typeAndAMI]bool{}, map[*Class]listing{}
	if len(f.Cloud.Sizing.Memory) == 0 || f.Behavior.NeverLearnsMemory {
		return
	}
	f.OnOwn(func(e cluster.Event) {
		// A starting node may yet be given an earlier AMI within this instant.
		f.Cluster.Loop.After(0, func() { f.learnFrom(e.Node) })
	}, cluster.Registered)
}

func (f *Fleet) learnFrom(n *cluster.Node) {
	taught := f.Pool(n.Pool).Class
	key := typeAndAMI{n.InstanceType, taught.Seen.AMISet}
	if f.learned[key] || n.Image.AMI != taught.Seen.AMIFor(n.InstanceType, n.Shape.Labels) {
		return
	}
	f.learned[key] = true
	now := f.Cluster.Now()
	for _, class := range f.Classes {
		switch {
		case class.Seen.AMISet != key.ami:
		case now < 0: // a starting node, which Karpenter has long known
			f.listTypesAgain(class)
		default:
			next := engine.NextTick(now, f.listings[class].at%typesCacheLife, typesCacheLife)
			f.Cluster.Loop.At(next, func() { f.listTypesAgain(class) })
		}
	}
}

func (f *Fleet) listTypesAgain(class *Class) {
	before := class.Models
	f.listTypes(class)
	if !slices.Equal(before, class.Models) {
		for _, fn := range f.learners {
			fn()
		}
	}
}

// listTypes gives a class its Models, with what has been learned for the AMI that Karpenter now launches.
func (f *Fleet) listTypes(class *Class) {
	ami := class.Seen.AMISet
	if last, listed := f.listings[class]; !listed {
		f.listings[class] = listing{ami, f.Cluster.Seed.For("types-cache", class.Object.Name).Phase(typesCacheLife)}
	} else if last.ami != ami {
		f.listings[class] = listing{ami, f.Cluster.Now()}
	}
	class.Models = lo.Map(class.estimated, func(m *ec2.Model, _ int) *ec2.Model {
		if f.learned[typeAndAMI{m.Name, ami}] {
			return f.Cloud.WithRealMemory(m)
		}
		return m
	})
}
