package measure

import (
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// fillAutoscalers adds what the HPAs and the Cluster Autoscaler have kept count of.
func fillAutoscalers(run *result.Run, w *world.World) {
	if w.Autoscaler != nil {
		run.ClusterAutoscaler = "modelled after version " + clusterautoscaler.Version + ", not linked"
	}
	for _, r := range w.Requests {
		run.ProvisioningRequests = append(run.ProvisioningRequests, requestResult(r, w.Now()))
	}
	if w.HPAs == nil {
		return
	}
	for _, a := range w.HPAs.All {
		if a.Workload != nil {
			run.HPAs = append(run.HPAs, result.HPA{
				Name: a.Namespace + "/" + a.Name, Workload: a.Workload.Key(), FewestReplicas: a.Fewest,
				MostReplicas: a.Most, MaxReplicas: a.Max,
				ScaleUps: a.ScaleUps, ScaleDowns: a.ScaleDowns,
				CappedSeconds: math.Round(float64(a.CappedFor()) / float64(time.Second)),
			})
		}
	}
}

func requestResult(r *clusterautoscaler.Request, now time.Duration) result.ProvisioningRequest {
	after := func(at time.Duration) *float64 {
		if at == engine.Never {
			return nil
		}
		return new((at - r.CreatedAt).Round(time.Millisecond).Seconds())
	}
	out := result.ProvisioningRequest{
		Name: r.Key(), Class: r.Class, Pods: r.Pods(), CreatedSeconds: r.CreatedAt.Seconds(),
		Conditions: []result.Condition{}, Attempts: r.Attempts,
		ProvisionedAfterSeconds: after(r.Since(clusterautoscaler.Provisioned)), ReadyAfterSeconds: after(r.ReadyAt),
		NodesAsked: r.NodesAsked, NodesReady: r.NodesReady, UnusedNodeHours: r.UnusedNodeHours(now),
	}
	for _, c := range r.Conditions {
		status := lo.Ternary(c.Status, "True", "False")
		out.Conditions = append(out.Conditions, result.Condition{
			Type: string(c.Type), Status: status, Reason: c.Reason, Message: c.Message,
			AtSeconds: c.At.Round(time.Millisecond).Seconds(),
		})
	}
	return out
}
