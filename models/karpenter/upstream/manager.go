package upstream

import (
	"context"
	"reflect"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/models/karpenter"
)

// The names of the controllers that the host treats specially.
const (
	podTrigger         = "provisioner.trigger.pod"
	nodeTrigger        = "provisioner.trigger.node"
	nodeTermination    = "node.termination"
	evictionQueue      = "eviction-queue"
	disruptionQueue    = "disruption.queue"
	claimDisruption    = "nodeclaim.disruption"
	claimExpiration    = "nodeclaim.expiration"
	claimPodEvents     = "nodeclaim.podevents"
	staticProvisioning = "static.provisioning"
)

// controllerTraits is what must be known of a controller and cannot be read from it.
type controllerTraits struct {
	// poll is the delay with which it asks to look again at an unchanged object.
	// Any other delay is a deadline.
	poll time.Duration
	// Its own limiter mixes in a token bucket on the wall clock, so its back-off is restated here.
	backoff, maxBackoff time.Duration
	// Its source is a private channel, read on another goroutine. The host enqueues for it.
	channelFed bool
	singleton  bool
	keepsState bool // it feeds the picture of the cluster that decisions are made from
	// removesFor is the reason for which it deletes claims, where they do not show one.
	removesFor string
	// It decides nothing: it only reports, or upgrades objects from older releases.
	unused bool
}

var traitsByName = map[string]controllerTraits{
	"state.pod":       {poll: karpenter.StateResync, keepsState: true},
	"state.node":      {poll: karpenter.StateResync, keepsState: true},
	"state.nodeclaim": {poll: karpenter.StateResync, keepsState: true},
	"state.daemonset": {poll: time.Minute},
	"state.pricing":   {poll: time.Hour, channelFed: true, singleton: true},
	"nodeclaim.garbagecollection": {
		poll: karpenter.CollectionPoll, channelFed: true, singleton: true, removesFor: karpenter.GarbageCollected,
	},
	"node.health":           {poll: karpenter.RepairPoll, removesFor: karpenter.Repair},
	"nodepool.counter":      {poll: 5 * time.Second},
	staticProvisioning:      {poll: time.Minute},
	"static.deprovisioning": {poll: time.Minute},
	"nodeclaim.lifecycle":   {backoff: time.Second, maxBackoff: time.Minute},
	podTrigger:              {poll: 10 * time.Second},
	nodeTrigger:             {poll: 10 * time.Second},
	claimDisruption:         {poll: 5 * time.Minute},
	nodeTermination:         {poll: time.Second, backoff: 100 * time.Millisecond, maxBackoff: 10 * time.Second},
	evictionQueue:           {backoff: 100 * time.Millisecond, maxBackoff: 10 * time.Second, channelFed: true},
	disruptionQueue:         {poll: time.Second, backoff: time.Second, maxBackoff: 10 * time.Second, channelFed: true},
	"nodeclaim.consistency": {unused: true},
	"nodeclaim.hydration":   {unused: true},
	"node.hydration":        {unused: true},
}

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// attach lets a controller register itself, so that its watches and predicates
// hold as written, and points them at a queue on the engine. The runnable that
// it registers is of an internal type with exported fields, hence reflection.
func (h *Host) attach(ctx context.Context, mgr *standIn, ctrl controller.Controller) error {
	if err := ctrl.Register(ctx, mgr); err != nil {
		return err
	}
	fields := reflect.ValueOf(mgr.added).Elem()
	name := fields.FieldByName("Name").String()
	if traitsByName[name].unused {
		return nil
	}
	q := h.newQueue(name, fields.FieldByName("Do").Interface().(reconcile.Reconciler),
		int(fields.FieldByName("MaxConcurrentReconciles").Int()))
	if q.singleton {
		q.Add(reconcile.Request{})
		return nil
	}
	fields.FieldByName("NewQueue").Set(reflect.ValueOf(func(string, workqueue.TypedRateLimiter[reconcile.Request]) requestQueue {
		if q.channelFed {
			return discard{}
		}
		return q
	}))
	// Warmup starts the sources and no workers.
	return mgr.added.(interface{ Warmup(context.Context) error }).Warmup(ctx)
}

// discard keeps a private channel from filling up.
type discard struct{ requestQueue }

func (discard) Add(reconcile.Request) {}
func (discard) ShutDown()             {}

// standIn is as much of a manager as Register needs.
type standIn struct {
	manager.Manager
	store *store
	added manager.Runnable
}

func (m *standIn) Add(r manager.Runnable) error { m.added = r; return nil }
func (m *standIn) GetClient() client.Client     { return m.store }
func (m *standIn) GetCache() cache.Cache        { return informers{store: m.store} }
func (m *standIn) GetScheme() *runtime.Scheme   { return scheme.Scheme }
func (m *standIn) GetLogger() logr.Logger       { return logr.Discard() }

func (m *standIn) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: new(true), EnableWarmup: new(true)}
}

// informers hands out informers that only note their handlers in the store.
type informers struct {
	cache.Cache
	store *store
}

func (informers) WaitForCacheSync(context.Context) bool { return true }

func (i informers) GetInformer(_ context.Context, kind client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	return watch{store: i.store, table: i.store.tableOf(kind)}, nil
}

type watch struct {
	cache.Informer
	store *store
	table *table
}

func (watch) HasSynced() bool { return true }

func (w watch) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler,
	_ toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	w.table.handlers = append(w.table.handlers, handler)
	return w, nil
}
