package ec2_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func TestPodsInUserData(t *testing.T) {
	const custom = "amiFamily: Custom, "
	wins := func(limit int64) ec2.UserDataPods { return ec2.UserDataPods{Mentioned: true, Wins: true, Limit: limit} }
	for _, c := range []struct {
		family, text string
		want         ec2.UserDataPods
	}{
		{custom, "kubelet:\n  config:\n    maxPods: 20\n", wins(20)},
		{custom, `{"maxPods": 20}`, wins(20)},
		{custom, "[settings.kubernetes]\n\"max-pods\" = 20", wins(20)},
		{custom, "bootstrap.sh shop --use-max-pods false --kubelet-extra-args '--max-pods=20'", wins(20)},
		{custom, "flags: [--max-pods=30]\nconfig: {maxPods: 20}", wins(30)},
		{custom, "--max-pods=$MAX", wins(0)},
		{custom, "maxPodsExpression: default_enis * 2", wins(0)},
		{custom, "# maxPods: 20\nbootstrap.sh --use-max-pods true", ec2.UserDataPods{}},
		{al2023, "flags: [--max-pods=30]", wins(30)},
		{al2023, "maxPods: 20", ec2.UserDataPods{Mentioned: true}},
		{bottlerocket, "max-pods = 20", ec2.UserDataPods{Mentioned: true}},
	} {
		written := class(c.family)
		written.Spec.UserData = &c.text
		assert.Equal(t, c.want, ec2.PodsInUserData(written), c.text)
	}
}

func TestDevices(t *testing.T) {
	const twoVolumes = "blockDeviceMappings: [{deviceName: /dev/xvda}, {deviceName: /dev/xvdb}]"
	for _, c := range []struct {
		name, class string
		resource    cluster.Resource
		want        int64
	}{
		{"m5.large", al2023, cluster.PodENI, 9},
		{"t3.large", al2023, cluster.PodENI, 0},
		{"m5.large", al2023, cluster.PrivateIPv4, 0},
		{"m5.large", windows, cluster.PrivateIPv4, 9},
		{"p4d.24xlarge", al2023, cluster.EFA, 4},
		{"inf2.24xlarge", al2023, cluster.NeuronCore, 12},
		{"m5.large", al2023, cluster.Attachments, 26},
		{"m5.large", bottlerocket, cluster.Attachments, 25},
		{"m5.large", al2023 + twoVolumes, cluster.Attachments, 25},
		{"m7i.48xlarge", al2023, cluster.Attachments, 127},
		{"m4.large", al2023, cluster.Attachments, 38},
	} {
		cfg := ec2.Defaults()
		cfg.Types = []*ec2.Type{named(c.name)}
		size := cfg.RealSize(cfg.Models(class(c.class))[0], nil)
		assert.Equal(t, c.want, size.Allocatable[c.resource], "%s of %s", cluster.ResourceNames[c.resource], c.name)
	}
}
