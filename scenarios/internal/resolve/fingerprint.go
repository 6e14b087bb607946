package resolve

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Fingerprint is a hash of the documents and the settings. It leaves out where they were
// read from, their order, their comments and their layout, and the files of load series.
func (in Input) Fingerprint() string {
	h := sha256.New()
	for _, s := range in.settings {
		_, _ = fmt.Fprintf(h, "%q=%q\n", s.Path, s.Value.Flow())
	}
	if in.written != nil {
		in = *in.written
	}
	var parts []string
	if doc := in.Scenario; doc != nil {
		for i, key := range doc.Keys {
			if key != "manifests" {
				// Not JSON, which would lose the order of variants and of their settings.
				parts = append(parts, fmt.Sprintf("%q: %s", key, doc.Items[i].Flow()))
			}
		}
	}
	if in.Namespace != "" { // events may apply manifests
		parts = append(parts, "namespace "+in.Namespace)
	}
	for _, o := range in.Objects {
		// An object that was converted as it was read holds more than its Source.
		parts = append(parts, fmt.Sprintf("%s %q %t", o.Source.JSON(), o.Warnings, o.AutoMode))
	}
	for _, note := range in.Unused {
		parts = append(parts, note.Format+note.Subject)
	}
	slices.Sort(parts)
	for _, part := range parts {
		_, _ = fmt.Fprintln(h, len(part), part)
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}
