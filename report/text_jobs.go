package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/sim/result"
)

// failed counts the Jobs that ended without completing, so that they can rank.
func failed(j *result.Job) int {
	if j.Runs != nil {
		return j.Runs.Failed
	}
	if j.EndedSeconds != nil && j.State != "Complete" {
		return 1
	}
	return 0
}

// jobs shows each Job as of its worst run: one in which it failed, or else lost most work.
func (p *page) jobs(runs ...result.Run) {
	worstFirst := func(a, b namedWorkload) int {
		return cmp.Or(failed(b.Job)-failed(a.Job), cmp.Compare(b.Job.LostWorkSeconds, a.Job.LostWorkSeconds), cmp.Compare(a.name, b.name))
	}
	worst := map[string]namedWorkload{}
	for _, run := range runs {
		for name, w := range run.Workloads {
			if seen, ok := worst[name]; w.Job != nil && (!ok || worstFirst(namedWorkload{name, w}, seen) < 0) {
				worst[name] = namedWorkload{name, w}
			}
		}
	}
	all := slices.SortedFunc(maps.Values(worst), worstFirst)
	recurs := func(w namedWorkload) bool { return w.Job.Runs != nil }
	p.singleJobs(slices.DeleteFunc(slices.Clone(all), recurs))
	p.recurringJobs(slices.DeleteFunc(all, func(w namedWorkload) bool { return !recurs(w) }))
}

func (p *page) recurringJobs(all []namedWorkload) {
	if len(all) == 0 {
		return
	}
	rows := [][]string{{"NAME", "JOBS", "COMPLETE", "FAILED", "DELETED", "SKIPPED", "WAIT P95", "EVICTIONS", "LOST WORK"}}
	for _, w := range all[:min(len(all), tableRows)] {
		runs, row := w.Job.Runs, []string{w.name}
		for _, n := range []int{runs.Created, runs.Complete, runs.Failed, runs.Deleted, runs.Skipped} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, append(row, spanOrNone(runs.WaitP95Seconds), strconv.Itoa(w.Evictions), spanOrNone(w.Job.LostWorkSeconds)))
	}
	p.heading("CronJobs and arriving Jobs" + shownOf(len(all)))
	p.table(rows)
}

func (p *page) singleJobs(all []namedWorkload) {
	if len(all) == 0 {
		return
	}
	rows := [][]string{{"NAME", "STATE", "SUCCEEDED", "FAILED", "EVICTIONS", "LOST WORK"}}
	for _, w := range all[:min(len(all), tableRows)] {
		rows = append(rows, []string{
			w.name, w.Job.State, strconv.Itoa(w.Job.Succeeded), strconv.Itoa(w.Job.Failed), strconv.Itoa(w.Evictions), spanOrNone(w.Job.LostWorkSeconds),
		})
	}
	p.heading("Jobs, the hardest hit first")
	p.table(rows)
}
