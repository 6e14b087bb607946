package narrative

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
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
func (p *story) jobs(runs ...result.Run) {
	worstFirst := func(a, b digest.Workload) int {
		return cmp.Or(failed(b.Job)-failed(a.Job), cmp.Compare(b.Job.LostWorkSeconds, a.Job.LostWorkSeconds),
			cmp.Compare(a.Name, b.Name))
	}
	worst := map[string]digest.Workload{}
	for _, run := range runs {
		for name, w := range run.Workloads {
			job := digest.Workload{Name: name, Workload: w}
			if seen, ok := worst[name]; w.Job != nil && (!ok || worstFirst(job, seen) < 0) {
				worst[name] = job
			}
		}
	}
	all := slices.SortedFunc(maps.Values(worst), worstFirst)
	recurring, single := lo.FilterReject(all, func(w digest.Workload, _ int) bool { return w.Job.Runs != nil })
	p.singleJobs(single)
	p.recurringJobs(recurring)
}

func (p *story) recurringJobs(all []digest.Workload) {
	table := page.NewTable("NAME", "JOBS", "COMPLETE", "FAILED", "DELETED", "SKIPPED", "WAIT P95", "EVICTIONS", "LOST WORK")
	for _, w := range capped(p.rows(), all) {
		runs, row := w.Job.Runs, []string{w.Name}
		for _, n := range []int{runs.Created, runs.Complete, runs.Failed, runs.Deleted, runs.Skipped} {
			row = append(row, strconv.Itoa(n))
		}
		table.Add(append(row, spanOrNone(runs.WaitP95Seconds), strconv.Itoa(w.Evictions),
			spanOrNone(w.Job.LostWorkSeconds))...)
	}
	p.Section("CronJobs and arriving Jobs"+shownOf(p.rows(), len(all)), table)
}

func (p *story) singleJobs(all []digest.Workload) {
	table := page.NewTable("NAME", "STATE", "SUCCEEDED", "FAILED", "EVICTIONS", "LOST WORK")
	for _, w := range capped(p.rows(), all) {
		table.Add(w.Name, w.Job.State, strconv.Itoa(w.Job.Succeeded), strconv.Itoa(w.Job.Failed),
			strconv.Itoa(w.Evictions), spanOrNone(w.Job.LostWorkSeconds))
	}
	p.Section("Jobs, the hardest hit first", table)
}
