package batch

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
)

const (
	modulePath       = "github.com/driftsim/driftsim"
	fingerprintBytes = 12
)

// codeVersion names the code that makes runs. Where no commit or release vouches for
// it, as with uncommitted changes, only the same executable counts as the same version.
var codeVersion = sync.OnceValue(func() string {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if module.Path == modulePath && module.Replace == nil && module.Version != "" {
				version = module.Version
			}
		}
	}
	if version != "(devel)" && !strings.HasSuffix(version, "+dirty") {
		return version
	}
	sum, err := executableChecksum()
	if err != nil {
		return version + " unreadable build " + rand.Text() // equal to no other
	}
	return fmt.Sprintf("%s build %08x", version, sum)
})

func executableChecksum() (uint32, error) {
	path, err := os.Executable()
	if err != nil {
		return 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// InputFingerprint covers the documents, the settings, and the load series, whose
// files are read only as a cell is resolved.
func (b *Batch) InputFingerprint(scenario *scenarios.Scenario) string {
	h, seen := sha256.New(), map[*spec.Scenario]bool{}
	_, _ = fmt.Fprintln(h, scenario.Fingerprint())
	for _, c := range b.Cells {
		if seen[c.StartsAs] {
			continue
		}
		seen[c.StartsAs] = true
		_, _ = fmt.Fprintln(h, c.Scenario.Start.Unix())
		for _, objects := range c.Scenario.AllObjects() {
			writeLoads(h, objects)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:fingerprintBytes])
}

// Fingerprint covers all that decides which runs a batch makes, and what comes of them.
func (b *Batch) Fingerprint(input string, shard Shard) string {
	return b.fingerprint(codeVersion(), input, shard)
}

func (b *Batch) fingerprint(version, input string, shard Shard) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d %d %v",
		version, input, b.Engine.Name, b.Axes, b.FirstSeed, b.Seeds, shard))
	return fmt.Sprintf("%x", sum[:fingerprintBytes])
}

func writeLoads(w io.Writer, objects *spec.Objects) {
	for _, workload := range objects.Workloads {
		for _, metric := range slices.Sorted(maps.Keys(workload.Loads)) {
			_, _ = fmt.Fprintln(w, workload.Ref(), metric, workload.Loads[metric].Points)
		}
	}
}
