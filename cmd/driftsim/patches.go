package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// The folder of --out that holds a tuning's patches, and their summary in it.
const patchesName, summaryName = "patches", "README.md"

// patchFolders are those that a tuning owns in --out, the inner ones first.
func patchFolders(out string) []string {
	folder := filepath.Join(out, patchesName)
	return []string{filepath.Join(folder, report.WorkloadsFolder), filepath.Join(folder, report.WithEditsFolder), folder}
}

// earlierPatches lists the files that an earlier tuning left in --out. It refuses a folder in which new patches would
// replace a file of the user's, or change what the input means.
func earlierPatches(scenario *scenarios.Scenario, out string) (paths []string, err error) {
	if out == "" {
		return nil, nil
	}
	for _, folder := range patchFolders(out) {
		if scenario.ReadsFrom(folder) {
			return nil, fmt.Errorf("cannot write patches to %s, which is part of the input; give another --out", folder)
		}
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, cannotWrite(folder, err)
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			switch {
			case entry.Type().IsRegular() && isPatchFile(path):
				paths = append(paths, path)
			case isInTheWay(entry.Name()):
				return nil, fmt.Errorf("cannot write patches to %s, which holds your own %s; give another --out",
					folder, entry.Name())
			}
		}
	}
	return paths, nil
}

func isPatchFile(path string) bool {
	text, err := os.ReadFile(path)
	return err == nil && scenarios.IsPatchFile(text)
}

// isInTheWay tells the names that a tuning may write, or that a kustomization beside them would hide.
func isInTheWay(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) || name == "kustomization" ||
		name == strings.ToLower(summaryName)
}

// writePatches replaces the patches in --out with those of a tuning, or with none if it recommends nothing. It returns
// what the text output says of them, which may be nothing.
func (a *app) writePatches(scenario *scenarios.Scenario, tuned *result.Sweep, out string) (note []byte, err error) {
	if out == "" {
		return nil, nil
	}
	if err := removePatches(scenario, out); err != nil || tuned.Recommendation == nil {
		return nil, err
	}
	handover, err := a.handover(scenario, tuned)
	if err != nil {
		return nil, err
	}
	summary := bytes.NewBufferString("<!-- " + scenarios.PatchMark + " -->\n")
	if err := report.PatchSummary(summary, tuned, handover); err != nil {
		return nil, err
	}
	folder := filepath.Join(out, patchesName)
	err = writeFolder(folder, append(handover.Plan.Files, result.File{Name: summaryName, Text: summary.Bytes()}))
	if err == nil && handover.Workloads != nil {
		err = writeFolder(filepath.Join(folder, report.WorkloadsFolder), handover.Workloads.Files)
	}
	if err == nil && handover.WithEdits != nil {
		err = writeFolder(filepath.Join(folder, report.WithEditsFolder), handover.WithEdits.Files)
	}
	if err != nil {
		return nil, errors.Join(err, removePatches(scenario, out)) // half a plan is worse than none
	}
	var text bytes.Buffer
	err = report.PatchesText(&text, folder, handover)
	return text.Bytes(), err
}

func (a *app) handover(scenario *scenarios.Scenario, tuned *result.Sweep) (report.Handover, error) {
	plan, err := scenario.Patches(tuned.Recommendation.Set...)
	given := lo.Reject(a.settings, func(setting string, _ int) bool { return strings.HasPrefix(setting, "sweep.") })
	handover := report.Handover{Plan: plan, Given: given}
	if err != nil || tuned.Tuning == nil {
		return handover, err
	}
	if faster := tuned.Tuning.WithEdits; faster != nil {
		patches, err := scenario.Patches(faster.Set...)
		if err != nil {
			return handover, err
		}
		handover.WithEdits = &patches
	}
	handover.Workloads, err = protections(scenario, tuned)
	return handover, err
}

// protections are the edits for the workloads that a tuning's plan cannot protect, or nil if there are none.
func protections(scenario *scenarios.Scenario, tuned *result.Sweep) (*result.Patches, error) {
	var edits []string
	for _, workload := range tuned.Tuning.Unprotected {
		if workload.Edit != nil {
			edits = lo.Union(edits, workload.Edit.Set)
		}
	}
	if len(edits) == 0 {
		return nil, nil
	}
	planned, err := scenario.With(tuned.Recommendation.Set...)
	if err != nil {
		return nil, err
	}
	patches, err := planned.Patches(edits...)
	return &patches, err
}

// removePatches leaves no file of an earlier tuning, and no folder that only held those.
func removePatches(scenario *scenarios.Scenario, out string) error {
	paths, err := earlierPatches(scenario, out)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			return cannotWrite(path, err)
		}
	}
	for _, folder := range patchFolders(out) {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() && len(paths) > 0 {
			_ = os.Remove(folder) // fails if the user keeps something in it
		}
	}
	return nil
}

// writeFolder keeps the files' order. With the kustomization first, kustomize refuses a folder that is not yet whole.
func writeFolder(folder string, files []result.File) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return cannotWrite(folder, err)
	}
	for _, file := range files {
		path := filepath.Join(folder, file.Name)
		if err := replace(path, file.Text); err != nil {
			return cannotWrite(path, err)
		}
	}
	return nil
}

// followedBy adds a note to the text format. The other formats are whole documents.
func followedBy(write func(io.Writer) error, format string, note []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		if err := write(w); err != nil || format != "text" {
			return err
		}
		return verbatim(note)(w)
	}
}
