package resolve

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func readLatency(written document.Latency, h *history, notes *manifest.Notes) ec2.Latency {
	read := func(step document.Distribution, name string, matters bool) engine.Dist {
		if matters && !step.Given() {
			notes.AssumeOf(name+" "+units.Short(step.Dist().Quantile(0.5)), "Default node latencies (cloud.latency): %s.")
		}
		return step.Dist()
	}
	return ec2.Latency{
		Launch:    read(written.Launch, "launch", true),
		Register:  read(written.Register, "register", true),
		Ready:     read(written.Ready, "ready", true),
		Terminate: read(written.Terminate, "terminate", true),
		Detach:    read(written.Detach, "detach", slices.ContainsFunc(h.admitted(), (*cluster.Manifest).HasZonalVolumes)),
	}
}

var windows = []string{awsv1.AMIFamilyWindows2019, awsv1.AMIFamilyWindows2022, awsv1.AMIFamilyWindows2025}

// defaultOverrides are for Windows and for GPUs. They give way to a latency that the Scenario sets for all nodes.
func defaultOverrides(general document.Latency, h *history, notes *manifest.Notes) (overrides []ec2.Override) {
	if !general.Register.Given() {
		for _, family := range windows {
			overrides = append(overrides, ec2.Override{AMIFamily: family, Register: new(engine.Fixed(ec2.WindowsRegister))})
		}
		if slices.ContainsFunc(h.versions, isWindowsClass) {
			notes.Assume("Windows nodes take %s to register, unless cloud.latencyOverrides says otherwise.", units.Short(ec2.WindowsRegister))
		}
	}
	if !general.Terminate.Given() {
		overrides = append(overrides, ec2.Override{GPU: true, Terminate: new(engine.Fixed(ec2.GPUTerminate))})
		if slices.ContainsFunc(h.admitted(), usesGPU) {
			notes.Assume("GPU instances take %s to terminate, unless cloud.latencyOverrides says otherwise.", units.Short(ec2.GPUTerminate))
		}
	}
	return overrides
}

func isWindowsClass(o *manifest.Object) bool {
	return o.NodeClass != nil && slices.Contains(windows, o.NodeClass.AMIFamily())
}

func usesGPU(w *cluster.Manifest) bool {
	return slices.ContainsFunc(w.Template.Spec.Containers, func(c corev1.Container) bool {
		limits := cluster.ResourcesOf(c.Resources.Limits)
		return limits[cluster.NvidiaGPU]+limits[cluster.AMDGPU]+limits[cluster.Gaudi] > 0
	})
}

func (c *cloud) readOverrides(written document.List[document.LatencyOverride]) (overrides []ec2.Override) {
	for _, entry := range written.Items {
		override := ec2.Override{
			Scope:     ec2.Scope{InstanceType: entry.InstanceType.Value, InstanceFamily: entry.InstanceFamily.Value},
			AMIFamily: entry.AMIFamily.Value,
			Register:  entry.Register.Pointer(), Ready: entry.Ready.Pointer(), Terminate: entry.Terminate.Pointer(),
		}
		if override.Scope == (ec2.Scope{}) && override.AMIFamily == "" {
			entry.Fail("is incomplete; add one of amiFamily, instanceFamily, instanceType")
		}
		if override.Register == nil && override.Ready == nil && override.Terminate == nil {
			entry.Fail("is incomplete; add one of register, ready, terminate")
		}
		c.checkInstances(entry.Instances)
		overrides = append(overrides, override)
	}
	return overrides
}
