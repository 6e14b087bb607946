//go:build linux

// Command speed runs the same work through two builds of driftsim, in turns, and prints their CPU time and peak
// memory side by side. .ci/speed builds the two and calls it, from the top of the repository.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/driftsim/driftsim/internal/fleet"
)

var (
	only   = flag.String("rows", "run,sweep,tight,growth,backlog,largest", "the rows to measure, a `list`")
	rounds = flag.Int("rounds", 1, "repeat each measurement `N` times, and keep the one with the least CPU time")
	shrink = flag.Int("shrink", 1, "divide the fleets and the backlog's hours by `N`, for a quick trial")
	inputs = flag.String("inputs", "", "keep each fleetN.yaml in `DIR`, and use those that are there")
)

// failed is set once a command has failed. The other rows are measured all the same.
var failed bool

// work is one command line.
type work struct {
	name  string
	args  []string
	nodes int // of the fleet that is its input, if one is
}

// row is one work, or a small and a large one whose costs are compared.
type row struct {
	works   []work
	newOnly bool // an old build may not fit in memory
}

func rows() map[string]row {
	ofFleet := func(nodes int, args ...string) work {
		nodes /= *shrink
		return work{fmt.Sprintf("%s, fleet %d", strings.Join(args, " "), nodes), args, nodes}
	}
	backlog := func(hours int) work {
		duration := fmt.Sprintf("%gh", float64(hours)/float64(*shrink))
		args := []string{"run", "sim/testdata/bench/backlog.yaml", "--set", "duration=" + duration}
		return work{name: "run, backlog " + duration, args: args}
	}
	return map[string]row{
		"run":     {works: []work{ofFleet(1000, "run", "--seeds=2")}},
		"sweep":   {works: []work{ofFleet(120, "sweep", "--verify=false")}},
		"tight":   {works: []work{{name: "run, tight-5000", args: []string{"run", "sim/testdata/bench/tight-5000.yaml"}}}},
		"growth":  {works: []work{ofFleet(200, "run"), ofFleet(2000, "run")}},
		"backlog": {works: []work{backlog(12), backlog(48)}},
		"largest": {works: []work{ofFleet(5000, "run")}, newOnly: true},
	}
}

// cost is zero for work that was not done.
type cost struct{ cpuSeconds, peakMiB float64 }

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Println("usage: .ci/speed OLD [NEW] [flags]\nEach is a commit or a program. NEW is by default the working tree.")
		flag.PrintDefaults()
	}
	oldProgram, newProgram := flag.String("old", "", "the old `program`"), flag.String("new", "", "the new `program`")
	flag.Parse()
	if flag.NArg() > 0 || *oldProgram == "" || *newProgram == "" || *inputs == "" || *rounds < 1 || *shrink < 1 {
		flag.Usage()
		os.Exit(2)
	}
	var chosen []row
	for name := range strings.SplitSeq(*only, ",") {
		r, found := rows()[name]
		if !found {
			log.Fatalf("there is no row %q; use some of %s", name, flag.Lookup("rows").DefValue)
		}
		chosen = append(chosen, r)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	lines := []string{"WORK\tOLD CPU s\tNEW CPU s\tOLD/NEW\tOLD MiB\tNEW MiB"}
	for _, r := range chosen {
		lines = append(lines, r.measure(*oldProgram, *newProgram)...)
	}
	_, _ = fmt.Fprintln(table, strings.Join(lines, "\n")) // Flush reports a failure
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
	if failed {
		os.Exit(1)
	}
}

// measure returns the row's lines of the table. The builds take turns, so that a machine that slows down slows both.
func (r row) measure(oldProgram, newProgram string) (lines []string) {
	before, after := make([]cost, len(r.works)), make([]cost, len(r.works))
	for i, w := range r.works {
		for range *rounds {
			if !r.newOnly {
				before[i] = cheaper(before[i], w.run(oldProgram))
			}
			after[i] = cheaper(after[i], w.run(newProgram))
		}
		b, a := before[i], after[i]
		lines = append(lines, strings.Join([]string{
			w.name, figure("%.2f", b.cpuSeconds), figure("%.2f", a.cpuSeconds), ratio(b.cpuSeconds, a.cpuSeconds),
			figure("%.0f", b.peakMiB), figure("%.0f", a.peakMiB),
		}, "\t"))
	}
	if len(r.works) == 2 {
		lines = append(lines, strings.Join([]string{
			"  the larger over the smaller",
			ratio(before[1].cpuSeconds, before[0].cpuSeconds), ratio(after[1].cpuSeconds, after[0].cpuSeconds), "",
			ratio(before[1].peakMiB, before[0].peakMiB), ratio(after[1].peakMiB, after[0].peakMiB),
		}, "\t"))
	}
	return lines
}

// run gives no cost for a command that fails, and says why.
func (w work) run(program string) cost {
	args := slices.Clone(w.args)
	if w.nodes > 0 {
		args = append(args, fleetFile(w.nodes))
	}
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		log.Printf("%s: %v\n%s", cmd, err, stderr.String())
		failed = true
		return cost{}
	}
	state := cmd.ProcessState
	c := cost{(state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
	log.Printf("%s: %.2f CPU s, %.0f MiB", cmd, c.cpuSeconds, c.peakMiB)
	return c
}

func fleetFile(nodes int) string {
	path := filepath.Join(*inputs, fmt.Sprintf("fleet%d.yaml", nodes))
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fleet.Write(path, nodes)
	}
	if err != nil {
		log.Fatal(err)
	}
	return path
}

func cheaper(best, next cost) cost {
	if best.cpuSeconds == 0 || next.cpuSeconds > 0 && next.cpuSeconds < best.cpuSeconds {
		return next
	}
	return best
}

func figure(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return figure("%.1fx", a/b)
}
