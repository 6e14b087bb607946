// Package fleet writes the input of a cluster like those in production, for benchmarks: many small Deployments with
// spreads, PDBs and HPAs, a few databases, and three NodePools that consolidate. Every node drifts at 0s.
package fleet

import (
	"bytes"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"text/template"
)

//go:embed fleet.tmpl
var source string

var manifests = template.Must(template.New("fleet").Parse(source))

type cluster struct {
	Nodes     int
	Pools     []pool
	Daemons   map[string]size
	Workloads []workload
}

type pool struct{ Name, CapacityTypes, Categories string }

type size struct{ Millicores, MiB int }

type workload struct {
	Kind, Name, Namespace, Pool string
	Replicas                    int
	Size                        size
	Spread                      string // whenUnsatisfiable of a spread over zones, if it has one
	HostsApart                  string // "required" or "preferred", if its pods avoid each other
	PDB                         string // the limit of its PDB, if it has one
	SlowStart                   bool
	HPA                         *hpa
}

type hpa struct{ Min, Max, LoadMillicores int }

// Write saves a cluster of about so many nodes. The same number always gives the same bytes, and a larger
// fleet has all the workloads of a smaller one.
func Write(path string, nodes int) error {
	c := cluster{
		Nodes: nodes,
		Pools: []pool{{"general", "on-demand", "c, m, r"}, {"spot", "spot, on-demand", "c, m, r"}, {"data", "on-demand", "m, r"}},
		Daemons: map[string]size{
			"cni": {50, 64}, "proxy": {100, 64}, "volumes": {30, 120},
			"exporter": {50, 64}, "logs": {100, 128}, "metrics": {200, 256},
		},
	}
	for i := range nodes * 3 / 2 {
		c.Workloads = append(c.Workloads, service(i))
	}
	for i := range 2 + nodes/50 {
		c.Workloads = append(c.Workloads, workload{
			Kind: "StatefulSet", Name: fmt.Sprint("store-", i), Namespace: "data", Pool: "data", Replicas: 3,
			Size: size{2000, 8192}, Spread: "DoNotSchedule", HostsApart: "required", PDB: "maxUnavailable: 1",
		})
	}
	var text bytes.Buffer
	if err := manifests.Execute(&text, c); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// service draws the nth Deployment. Half have up to five replicas, and a few have dozens.
func service(n int) workload {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	w := workload{
		Kind: "Deployment", Name: fmt.Sprint("app-", n), Namespace: fmt.Sprint("team-", n/15),
		Replicas: min(max(int(math.Round(5*math.Exp(random.NormFloat64()))), 1), 150),
		Pool:     pick(random, []share[string]{{60, "general"}, {30, "spot"}, {10, "data"}}),
		Size: pick(random, []share[size]{
			{8, size{100, 256}}, {15, size{250, 512}}, {17, size{500, 1024}}, {10, size{500, 2048}},
			{22, size{1000, 2048}}, {13, size{2000, 4096}}, {8, size{2000, 8192}}, {7, size{4000, 8192}},
		}),
		Spread:    pick(random, []share[string]{{30, "ScheduleAnyway"}, {20, "DoNotSchedule"}}),
		PDB:       pick(random, []share[string]{{20, "maxUnavailable: 1"}, {20, "maxUnavailable: 25%"}, {20, halfUp}}),
		SlowStart: random.IntN(10) == 0,
	}
	if w.Replicas == 1 && w.PDB == halfUp {
		w.PDB = "" // it would never let the pod go
	}
	if w.Replicas <= 8 {
		w.HostsApart = pick(random, []share[string]{{21, "preferred"}, {7, "required"}})
	}
	if w.SlowStart {
		w.Size = size{2000, 4096}
	}
	if w.Replicas >= 4 && random.IntN(4) == 0 {
		// The load is just under the target of 60%, so the HPA starts at rest.
		w.HPA = &hpa{Min: w.Replicas / 2, Max: 3 * w.Replicas, LoadMillicores: w.Replicas * w.Size.Millicores * 58 / 100}
	}
	return w
}

const halfUp = "minAvailable: 50%"

type share[T any] struct {
	percent int
	value   T
}

// pick draws a value. What the shares leave of 100% goes to the zero value.
func pick[T any](random *rand.Rand, shares []share[T]) (none T) {
	draw := random.IntN(100)
	for _, s := range shares {
		if draw < s.percent {
			return s.value
		}
		draw -= s.percent
	}
	return none
}
