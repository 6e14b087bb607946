package dump

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/samber/lo"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/kinds"
)

// The limits of one input.
const (
	MaxBytes     = 4 << 30
	MaxObjects   = 500_000
	maxItemBytes = 64 << 20
)

// Cluster is the objects of some dumps, each list in order of kind, namespace and
// name. Of an object that is given twice, the later counts.
type Cluster struct {
	Nodes  []*corev1.Node
	Claims []*karpv1.NodeClaim
	// Pods have their specs as CutPod leaves them, and their nodeName.
	Pods   []*corev1.Pod
	Others []*Object
	// Latest is the last time at which anything is known to have happened.
	Latest time.Time
	// Warnings say what a live read had to do without, each as a sentence without its full stop.
	Warnings []string

	rest map[string]*Object
}

// Object is a manifest whose spec has yet to be decoded. That spec may hold secrets.
type Object struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
	Status            json.RawMessage `json:"status"`
	// These three are a PriorityClass's.
	Value            json.RawMessage `json:"value"`
	GlobalDefault    bool            `json:"globalDefault"`
	PreemptionPolicy string          `json:"preemptionPolicy"`
	// These four are a StorageClass's.
	Provisioner       string                        `json:"provisioner"`
	AllowedTopologies []corev1.TopologySelectorTerm `json:"allowedTopologies"`
	VolumeBindingMode storagev1.VolumeBindingMode   `json:"volumeBindingMode"`
	Parameters        StorageParameters             `json:"parameters"`
	// These three are a RuntimeClass's.
	Handler    string             `json:"handler"`
	Overhead   *nodev1.Overhead   `json:"overhead"`
	Scheduling *nodev1.Scheduling `json:"scheduling"`
	EventFields
	// Where is "file:line", or "context NAME" for a live cluster.
	Where string `json:"-"`

	node   *corev1.Node
	claim  *karpv1.NodeClaim
	pod    *corev1.Pod
	latest time.Time
}

// StorageParameters are those parameters of a StorageClass that say where its volumes can be.
// The others may name keys and secrets, and are dropped.
type StorageParameters struct {
	Zone  string `json:"zone,omitempty"`  // of the in-tree EBS provisioner
	Zones string `json:"zones,omitempty"` // likewise, with commas between
}

// Ref is "kind/name" or "kind/namespace/name", with the kind in lower case.
func (o *Object) Ref() string { return kinds.Ref(o.Kind, o.Namespace, o.Name) }

// Find returns one of Others, or nil.
func (c *Cluster) Find(kind, namespace, name string) *Object {
	return c.rest[kinds.Ref(kind, namespace, name)]
}

// OfKind returns some of Others.
func (c *Cluster) OfKind(kind string) []*Object {
	return lo.Filter(c.Others, func(o *Object, _ int) bool { return o.Kind == kind })
}

// Load reads files, and "-" from stdin.
func Load(ctx context.Context, stdin io.Reader, inputs ...string) (*Cluster, error) {
	var sources []Source
	for _, input := range inputs {
		if input == "-" {
			sources = append(sources, Source{"stdin", stdin})
			continue
		}
		file, err := os.Open(input)
		if err != nil {
			return nil, explainUnreadable(input, err)
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, tooLarge(input)
		}
		sources = append(sources, Source{input, file})
	}
	return Read(ctx, sources...)
}

// Source is a dump, or a part of one, that is already open. Its name is for errors.
type Source struct {
	Name string
	Text io.Reader
}

// Read reads the parts of one dump.
func Read(ctx context.Context, sources ...Source) (*Cluster, error) {
	var all []*Object
	for _, source := range sources {
		objects, err := read(ctx, source.Name, source.Text)
		if err != nil {
			return nil, explainUnreadable(source.Name, err)
		}
		all = append(all, objects...)
	}
	return gather(all), nil
}

// explainUnreadable leaves other errors than the file system's as they are.
func explainUnreadable(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: cannot be read: %w; check the path and its permissions", name, pathError.Err)
	}
	return err
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: is past the limit of %d GiB or %d objects; dump one kind to a file, or fewer namespaces",
		name, MaxBytes>>30, MaxObjects)
}

// read decodes items on all cores, and yet reports the first fault of the text.
func read(ctx context.Context, name string, text io.Reader) (objects []*Object, err error) {
	type decoded struct {
		objects []*Object
		err     error
	}
	var results []*decoded
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	limited := &io.LimitedReader{R: text, N: MaxBytes + 1}
	err = split(name, limited, func(it item) error {
		if len(results) == MaxObjects {
			return tooLarge(name)
		}
		result := &decoded{}
		results = append(results, result)
		workers.Go(func() error {
			result.objects, result.err = it.decode(name)
			return result.err
		})
		return working.Err()
	})
	_ = workers.Wait() // each result has its own error
	if limited.N == 0 {
		return nil, tooLarge(name)
	}
	for _, result := range results {
		if result.err != nil {
			return nil, result.err
		}
		objects = append(objects, result.objects...)
	}
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s: holds no objects; check that kubectl succeeded, and that it was given -o yaml or -o json", name)
	}
	return objects, err
}

func gather(objects []*Object) *Cluster {
	slices.Reverse(objects)
	order := func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(objects, order)
	c := &Cluster{rest: map[string]*Object{}}
	for _, o := range slices.CompactFunc(objects, func(a, b *Object) bool { return order(a, b) == 0 }) {
		if o.latest.After(c.Latest) {
			c.Latest = o.latest.UTC()
		}
		switch {
		case o.node != nil:
			c.Nodes = append(c.Nodes, o.node)
		case o.claim != nil:
			c.Claims = append(c.Claims, o.claim)
		case o.pod != nil:
			c.Pods = append(c.Pods, o.pod)
		default:
			c.Others = append(c.Others, o)
			c.rest[o.Ref()] = o
		}
	}
	return c
}
