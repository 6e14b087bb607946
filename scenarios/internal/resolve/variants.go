package resolve

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/tree"
)

const notAnAxis = "is not a list of values; write the whole path as one key, as in `karpenter.pacing: [window, cooldown]`, " +
	"or name variants, as in `size: {small: {PATH: VALUE}, large: {PATH: VALUE}}`"

// plainName is what reads back unchanged from "axis=variant".
var plainName = regexp.MustCompile(`^[\pL\pN]([\pL\pN ._+%/()-]*[\pL\pN%)])?$`)

func ofSweep(path string) bool { return path == "sweep" || strings.HasPrefix(path, "sweep.") }

// settingOf reads a value of the Scenario as if it had been given with --set.
func settingOf(path string, v tree.Value) Setting {
	return Setting{path, tree.ParseValue(v.Place, v.Flow(), v.Faults())}
}

// removesPart tells a setting that takes away a whole manifest or section.
func (s Setting) removesPart() bool {
	return s.dropsManifest() || s.Value.Kind == tree.Null && !strings.ContainsAny(s.Path, ".[:")
}

// undoneBy reports whether the other sets the same field, or one that holds it.
func (s Setting) undoneBy(other Setting) bool {
	rest, found := strings.CutPrefix(s.Path, other.Path)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// during ends the message of a fault that one value of an axis caused.
func (s Setting) during(vary tree.Value) string {
	if vary.Get(s.Path).Kind == tree.Map {
		return " (in the variant " + s.Value.Text + " of sweep.vary)"
	}
	return " (when sweep.vary is applied)"
}

// With returns the input with the settings made, and with one variant of each axis
// that has them: the one that "axis=name" picks, which ends the axis, or else the first.
//
// Settings are made on top of a variant, so that they can reach into what it adds.
// What it removes whole goes last, so that they may address a NodePool that only
// some variants keep. Where a setting would undo a variant, the later of it and the pick wins.
func (in Input) With(settings []Setting, faults *tree.Faults) Input {
	if in.written != nil {
		in, settings = *in.written, slices.Concat(in.settings, settings)
	}
	ofGrid := slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return !ofSweep(s.Path) })
	grid := Input{Scenario: in.Scenario}.apply(ofGrid, &tree.Faults{})
	vary := tree.Read(grid.scenario(), "", faults).Get("sweep", "vary")
	if !slices.ContainsFunc(vary.Items, func(n *tree.Node) bool { return n.Kind == tree.Map }) {
		return in.apply(settings, faults)
	}
	var first, last []Setting
	own, setBy := settings, map[string]string{}
	for _, axis := range vary.Keys {
		if vary.Get(axis).Kind == tree.List {
			setBy[axis] = axis
		}
	}
	for _, axis := range vary.Keys {
		variants := vary.Get(axis)
		if variants.Kind != tree.Map || !checkVariants(axis, variants, setBy) {
			continue
		}
		name, pickedAt := variants.Keys[0], 0
		var others []Setting
		for _, s := range own {
			if s.Path != axis || s.Value.Text == "" || s.Value.Kind == tree.Null {
				others = append(others, s)
				continue
			}
			name, pickedAt = tree.Read(s.Value, "", faults).OneOf(variants.Keys...), len(others)
			last = append(last, Setting{`sweep.vary["` + axis + `"]`, &tree.Node{}})
		}
		var again []Setting
		for _, path := range variants.Get(name).Keys {
			switch s := settingOf(path, variants.Get(name, path)); {
			case s.Value != nil && s.removesPart():
				last = append(last, s)
			case slices.ContainsFunc(others[:pickedAt], s.undoneBy):
				again = append(again, s)
			default:
				first = append(first, s)
			}
		}
		own = slices.Insert(others, pickedAt, again...)
	}
	if faults.Len() > 0 {
		return in
	}
	out := in.apply(slices.Concat(first, own, last), faults)
	out.written, out.settings = &in, settings
	return out
}

// BeforePicks returns the input with no variant at all of the axes that some settings pick a variant of.
func (in Input) BeforePicks(settings []string) Input {
	var ended []Setting
	var faults tree.Faults // other settings may address what those variants add
	vary := tree.Read(in.scenario(), "", &faults).Get("sweep", "vary")
	for _, text := range settings {
		s, _ := ParseSetting(text, tree.Place{}, &faults)
		if vary.Get(s.Path).Kind == tree.Map {
			ended = append(ended, Setting{`sweep.vary["` + s.Path + `"]`, &tree.Node{}})
		}
	}
	return in.With(ended, &faults)
}

// checkVariants reports whether an axis is sound. It adds the paths that the axis sets to setBy.
func checkVariants(axis string, variants tree.Value, setBy map[string]string) bool {
	before := variants.Faults().Len()
	switch {
	case len(variants.Keys) == 0 || slices.ContainsFunc(variants.Items, func(n *tree.Node) bool { return n.Kind != tree.Map && n.Kind != tree.Null }):
		variants.Fail(notAnAxis)
		return false
	case !plainName.MatchString(axis) || strings.ContainsAny(axis, "./") || slices.Contains([]string{"budget", "interval", "seed", "sweep"}, axis):
		variants.Fail("cannot name an axis of variants; give a word of your own, such as autoscaler, or a list of values for a path")
	}
	for _, name := range variants.Keys {
		variant := variants.Get(name)
		if !plainName.MatchString(name) || strings.EqualFold(name, "null") {
			variant.Fail("cannot name a variant; use letters, digits, spaces and dashes")
		}
		for _, path := range variant.Keys {
			switch other := setBy[path]; {
			case path == "seed" || ofSweep(path):
				variant.Get(path).Fail("cannot differ between variants, which share one sweep and its seeds; remove it")
			case other != "" && other != axis:
				variant.Get(path).Fail("is also set by the axis %s; set it on one axis", other)
			default:
				setBy[path] = axis
			}
		}
	}
	return variants.Faults().Len() == before
}

// CheckAxes tries each value of sweep.vary, with the other axes at their first,
// so that a slip shows before a sweep starts. The input must resolve.
func (in Input) CheckAxes(faults *tree.Faults) {
	vary := tree.Read(in.scenario(), "", faults).Get("sweep", "vary")
	var axes [][]Setting
	for _, path := range vary.Keys {
		var axis []Setting
		if values := vary.Get(path); values.Kind == tree.Map {
			for _, name := range values.Keys {
				axis = append(axis, Setting{path, tree.ParseValue(values.Get(name).Place, name, faults)})
			}
		} else {
			for _, value := range values.List() {
				axis = append(axis, settingOf(path, value))
			}
		}
		if axis != nil {
			axes = append(axes, axis)
		}
	}
	first := make([]Setting, len(axes))
	for i, axis := range axes {
		first[i] = axis[0]
	}
	for i, axis := range axes {
		for _, setting := range axis {
			cell := slices.Clone(first)
			cell[i] = setting
			if varied := in.With(cell, faults); faults.Len() > 0 || varied.Resolve(faults) == nil {
				for f := range faults.List {
					faults.List[f].Message += setting.during(vary)
				}
				return
			}
		}
	}
}
