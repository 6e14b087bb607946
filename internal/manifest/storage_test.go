package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/models/cluster"
)

func storageClass(name, fields string) string {
	return "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: " + name + "}\n" + fields + "\n"
}

func claim(spec string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {" + spec + "}}"
}

func TestWhatAClaimLeadsTo(t *testing.T) {
	const (
		waits = "\nvolumeBindingMode: WaitForFirstConsumer"
		gp3   = "provisioner: ebs.csi.aws.com" + waits
		efs   = "provisioner: efs.csi.aws.com\nparameters: {fileSystemId: \"${EFS_ID}\"}"
		named = "storageClassName: x"
	)
	byDefault := func(name, year, fields string) string {
		return storageClass(name+`, creationTimestamp: "`+year+`-01-01T00:00:00Z", `+
			`annotations: {storageclass.kubernetes.io/is-default-class: "true"}`, fields)
	}
	volume := func(spec string) string {
		return "{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {" + spec + "}}"
	}
	one := Swap(InPod("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"), "replicas: 4", "replicas: 1")
	zonal := cluster.Volumes{Shared: true}
	for name, c := range map[string]struct {
		documents        []string
		want             cluster.Volumes
		warning, assumed string
	}{
		"EBS":                  {documents: []string{claim(named), storageClass("x", gp3)}, want: zonal},
		"EFS":                  {documents: []string{claim(named), storageClass("x", efs)}},
		"the newest default":   {documents: []string{claim(""), byDefault("a", "2024", gp3), byDefault("b", "2025", efs), byDefault("c", "2023", gp3)}},
		"static EFS":           {documents: []string{claim(`storageClassName: ""`), byDefault("a", "2024", gp3), volume("csi: {driver: efs.csi.aws.com}")}},
		"no claim":             {warning: "PersistentVolumeClaims are not in the input"},
		"no class":             {documents: []string{claim(named)}, want: zonal, assumed: "as on EBS"},
		"no class, many nodes": {documents: []string{claim("accessModes: [ReadWriteMany]")}, assumed: "as on EFS"},
		"Immediate":            {documents: []string{claim(named), storageClass("x", "provisioner: kubernetes.io/aws-ebs")}, want: zonal, assumed: "Immediate"},
		"an unknown driver":    {documents: []string{claim(named), storageClass("x", "provisioner: rbd.csi.ceph.com")}, assumed: "rbd.csi.ceph.com"},
		"a local volume":       {documents: []string{claim("volumeName: pv"), volume("local: {path: /mnt}")}, want: zonal, warning: "own disk"},
		"Auto Mode": {want: zonal, documents: []string{claim(named), storageClass("x", "provisioner: ebs.csi.eks.amazonaws.com"+waits+
			"\nallowedTopologies: [{matchLabelExpressions: [{key: eks.amazonaws.com/compute-type, values: [auto]}]}]")}},
		"another key": {want: zonal, warning: "(rack)", documents: []string{claim(named),
			storageClass("x", gp3+"\nallowedTopologies: [{matchLabelExpressions: [{key: rack, values: [r1]}]}]")}},
		"a second user": {documents: []string{claim(named), storageClass("x", gp3), Swap(one, "web", "api")}, want: zonal, warning: "Several workloads"},
	} {
		t.Run(name, func(t *testing.T) {
			s := MustParse(t, append(c.documents, Pool, Class, one)...)
			assert.Equal(t, c.want, s.Spec().Objects.Workloads[0].Volumes)
			assertVolumeNote(t, s.Warnings(), c.warning)
			assertVolumeNote(t, s.Assumptions(), c.assumed)
		})
	}
}

// assertVolumeNote wants the words in a note on volumes or, without words, no such note.
func assertVolumeNote(t *testing.T, notes []string, words string) {
	t.Helper()
	if text := strings.Join(notes, "\n"); words == "" {
		assert.NotContains(t, strings.ToLower(text), "volume")
	} else {
		assert.Contains(t, text, words)
	}
}

func TestTheZonesOfSeveralVolumesCombine(t *testing.T) {
	allowing := func(name, zones string) string {
		return storageClass(name, "provisioner: ebs.csi.aws.com\n"+
			"allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: ["+zones+"]}]}]")
	}
	both := InPod("volumes: [{name: x, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: x}}}}, " +
		"{name: z, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: z}}}}]")
	s := MustParse(t, Pool, Class, both, allowing("x", "eu-west-1a, eu-west-1b"), allowing("z", "eu-west-1b, eu-west-1c"))
	assert.Equal(t, []cluster.ZoneTerm{{Names: []string{"eu-west-1b"}}}, s.Spec().Objects.Workloads[0].Volumes.Allowed)
	assert.Equal(t, []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}, s.Spec().Cloud.Zones)

	s = MustParse(t, Pool, Class, both, allowing("x", "eu-west-1a"), allowing("z", "eu-west-1c"))
	assertVolumeNote(t, s.Warnings(), "no zone in common")
}

func TestBadStorageClasses(t *testing.T) {
	_, err := Parse(storageClass("x", "provisioner: ebs.csi.aws.com\nvolumeBindingMode: WaitForConsumer"), Pool, Class, Web)
	AssertFault(t, err, 5, "volumeBindingMode", "WaitForFirstConsumer")
}
