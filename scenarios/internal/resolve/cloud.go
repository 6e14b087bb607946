package resolve

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func (r *resolver) readCloud(v tree.Value) {
	v.Fields("zones", "instanceTypes", "prices", "latency", "latencyOverrides", "spotDiscount", "spotInterruptions", "startupTaints", "quotas", "createFleetLimit")
	r.out.Cloud = ec2.Defaults()
	r.readLatency(v.Get("latency"))
	r.readZones(v.Get("zones"))
	r.nameEventZones()
	r.warnOfCloudLabels()
	r.readStartupTaints(v.Get("startupTaints"))
	if types := v.Get("instanceTypes"); types.Given() {
		r.out.Cloud.Types = readInstanceTypes(types)
	}
	r.readPrices(v.Get("prices"))
	r.readOverrides(v.Get("latencyOverrides"))
	r.readQuotas(v.Get("quotas"))
	r.readFleetLimit(v.Get("createFleetLimit"))
	r.readInterruptions(v.Get("spotInterruptions"))
	if discount := v.Get("spotDiscount"); discount.Given() {
		if r.out.Cloud.SpotDiscount = discount.Share(); r.out.Cloud.SpotDiscount == 1 {
			discount.Fail("would make spot free; write a percentage below 100, such as 60%%")
		}
	}
}

func (r *resolver) readLatency(v tree.Value) {
	v.Fields("launch", "register", "ready", "terminate", "detach")
	read := func(key string, d *engine.Dist) {
		if at := v.Get(key); at.Given() {
			*d = readDist(at)
		} else {
			r.assumptions.about("Default node latencies (cloud.latency): %s.", key+" "+units.Short(d.Quantile(0.5)))
		}
	}
	latency := &r.out.Cloud.Latency
	read("launch", &latency.Launch)
	read("register", &latency.Register)
	read("ready", &latency.Ready)
	read("terminate", &latency.Terminate)
	if v.Get("detach").Given() || r.hasVolumes() {
		read("detach", &latency.Detach)
	}
}

// readDist reads a duration, {p50, p95}, {min, max} or {samples: [...]}.
func readDist(v tree.Value) engine.Dist {
	const forms = "write a duration, {p50: 25s, p95: 40s}, {min: 10s, max: 30s} or {samples: [21s, 25s, 38s]}"
	if v.Kind == tree.List {
		v.Fail("is a list; %s", forms)
	}
	if v.Kind != tree.Map {
		return engine.Fixed(v.Duration(0))
	}
	before := v.Faults().Len()
	v.Fields("p50", "p95", "min", "max", "samples")
	given := slices.DeleteFunc(slices.Sorted(slices.Values(v.Keys)), func(key string) bool { return !v.Get(key).Given() })
	switch form := strings.Join(given, " "); {
	case v.Faults().Len() > before:
	case form == "p50 p95":
		low, high := readBounds(v, "p50", "p95")
		if low == high {
			return engine.Fixed(low)
		}
		if low > 0 {
			return engine.LogNormal(low, high)
		}
		v.Get("p50").Fail("a median of 0s leaves no spread; raise it, or use {min, max}")
	case form == "max min":
		return engine.Uniform(readBounds(v, "min", "max"))
	case form == "samples":
		var samples []time.Duration
		for _, sample := range filled(v.Get("samples")) {
			samples = append(samples, sample.Duration(0))
		}
		if len(samples) > 0 {
			return engine.Samples(samples)
		}
	default:
		v.Fail("is not a whole distribution; %s", forms)
	}
	return engine.Dist{}
}

func readBounds(v tree.Value, lowKey, highKey string) (low, high time.Duration) {
	low = v.Get(lowKey).Duration(time.Second)
	high = v.Get(highKey).Duration(low)
	if high < low {
		v.Get(highKey).Fail("%s is below %s, %s; swap them", v.Get(highKey).Text, lowKey, v.Get(lowKey).Text)
	}
	return low, max(low, high)
}

// filled returns the entries of a list that, if given, has some and no empty one.
func filled(v tree.Value) []tree.Value {
	entries := v.List()
	if v.Given() && len(entries) == 0 {
		v.Fail("is empty; give at least one entry, or remove the field")
	}
	for _, entry := range entries {
		if !entry.Given() {
			entry.Fail("the entry is empty; fill it in or remove it")
		}
	}
	return entries
}

// readLabelValue reads a name that nodes will carry as a label, and that is not yet taken.
func readLabelValue(v tree.Value, taken []string) string {
	name := v.Word()
	if len(validation.IsValidLabelValue(name)) > 0 {
		v.Fail("%q cannot be a label's value; use at most 63 letters, digits, dashes and dots", name)
	} else if slices.Contains(taken, name) {
		v.Fail("%s is given twice; remove one", name)
	}
	return name
}

func readInstanceTypes(v tree.Value) (types []*ec2.Type) {
	const defaultPods, defaultStorage = 110, 100 << 30
	var taken []string
	for _, entry := range filled(v) {
		if !entry.Fields("name", "cpu", "memory", "pods", "storage", "price") {
			continue
		}
		name := readLabelValue(entry.Need("name", "c4"), taken)
		taken = append(taken, name)
		size := cluster.Resources{
			cluster.CPU:     readAmount(entry.Need("cpu", "3900m"), cluster.CPU),
			cluster.Memory:  readAmount(entry.Need("memory", "16Gi"), cluster.Memory),
			cluster.Pods:    entry.Get("pods").Int(1, 10_000, defaultPods),
			cluster.Storage: defaultStorage,
		}
		if storage := entry.Get("storage"); storage.Given() {
			size[cluster.Storage] = readAmount(storage, cluster.Storage)
		}
		types = append(types, ec2.Declare(name, size, readPrice(entry.Need("price", "0.2"))))
	}
	slices.SortFunc(types, func(a, b *ec2.Type) int { return strings.Compare(a.Name, b.Name) })
	return types
}

func readAmount(v tree.Value, resource cluster.Resource) int64 {
	q := manifest.Quantity(v)
	manifest.CheckAmount(v, cluster.ResourceNames[resource], q)
	switch amount := resource.Amount(q); {
	case amount == 0:
		v.Fail("is zero; give what pods may request of one node")
	case resource != cluster.CPU && amount < 1<<20:
		v.Fail("%s is less than a mebibyte; add a unit, as in 16Gi", v.Text)
	}
	return resource.Amount(q)
}

func (r *resolver) startupTaintKeys() (keys []string) {
	for _, o := range r.versions {
		if o.NodePool != nil {
			for _, taint := range o.NodePool.Spec.Template.Spec.StartupTaints {
				keys = append(keys, taint.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (r *resolver) checkStartupTaint(key tree.Value) {
	if keys := r.startupTaintKeys(); !slices.Contains(keys, key.Text) {
		key.Fail("no NodePool has the startup taint %q; %s", key.Text, tree.Suggest(key.Text, keys))
	}
}

func (r *resolver) readStartupTaints(v tree.Value) {
	taints := map[string]ec2.StartupTaint{}
	for _, entry := range v.List() {
		if !entry.Fields("key", "removeAfter") {
			continue
		}
		key := entry.Need("key", "node.cilium.io/agent-not-ready")
		if _, repeated := taints[key.Word()]; repeated {
			key.Fail("%s is given twice; remove one", key.Text)
		}
		r.checkStartupTaint(key)
		if after := entry.Need("removeAfter", "20s"); strings.EqualFold(after.Text, "never") {
			taints[key.Text] = ec2.StartupTaint{Never: true}
		} else {
			taints[key.Text] = ec2.StartupTaint{After: readDist(after)}
		}
	}
	r.out.Cloud.StartupTaints = taints
	for _, key := range r.startupTaintKeys() {
		if _, given := taints[key]; !given {
			r.assumptions.about("These startup taints go as soon as the node is Ready (cloud.startupTaints): %s.", key)
		}
	}
}
