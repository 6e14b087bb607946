package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secret = "73915046" // a number, so that it can also be of the wrong type

// withSecrets is the two-node scenario with a secret wherever people keep one.
func withSecrets(t *testing.T) string {
	t.Helper()
	return strings.ReplaceAll(strings.NewReplacer(
		"replicas: 2", "replicas: ${REPLICAS}",
		"metadata: {name: web}",
		`metadata: {name: web, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"value": "SECRET"}'}}`,
		"drift: {}}\n", "drift: {}}\n  - {at: 1m, patch: {target: ec2nodeclass/default, merge: {spec: {userData: new-SECRET}}}}\n",
	).Replace(read(t, twoNodes))+`          env: [{name: A, value: "SECRET"}, {name: B, value: "${TOKEN}"}]
          args: [--password=SECRET]
          lifecycle: {preStop: {exec: {command: [logout, "SECRET"]}}}
          readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: "SECRET"}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: "SECRET"}, data: {key: `+base64.StdEncoding.EncodeToString([]byte(secret))+`}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key: "SECRET"}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  userData: "SECRET"
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
`, "SECRET", secret)
}

var secretVars = []string{"--var", "REPLICAS=2", "--var", "TOKEN=" + secret, "--var=UNUSED=" + secret}

func assertNoSecret(t *testing.T, text, where string) {
	t.Helper()
	assert.False(t, strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(secret))),
		"a secret is in %s", where)
}

func TestSecretsReachNoOutput(t *testing.T) {
	t.Setenv("REPLICAS", secret)
	input := withSecrets(t)
	for _, command := range []string{
		"validate", "verify", "run --out DIR --events DIR/events.csv",
		"run --format json", "run --format csv", "run --format junit", "run --format markdown",
		"sweep --budget 1,2 --interval 0s --seeds 1 --verify=false --out DIR",
		"sweep --budget 1,2 --interval 0s --seeds 1 --shard 0/2 --out DIR",
		"tune --budget 1,2 --interval 0s --seeds 1 --verify=false --min-available 50% --out DIR",
	} {
		folder := t.TempDir()
		args := strings.Fields(command + " -")
		for i := range args {
			args[i] = strings.Replace(args[i], "DIR", folder, 1)
		}
		got := invoke(t.Context(), strings.NewReader(input), append(args, secretVars...)...)
		require.Zero(t, got.status, "%s: %s", command, got.stderr)
		assertNoSecret(t, got.stdout+got.stderr, command)
		require.NoError(t, filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				assertNoSecret(t, read(t, path), command+": "+entry.Name())
				if entry.Name() == "report.html" {
					assert.True(t, strings.Contains(read(t, path), "REPLICAS=2"),
						"%s: the report's command lacks a value that it needs", command)
				}
			}
			return err
		}))
	}
}

func TestSecretsReachNoErrorMessage(t *testing.T) {
	input, quoted := withSecrets(t), `"`+secret+`"`
	for _, slip := range [][2]string{
		{"[logout, " + quoted, "[logout, " + secret},
		{"[logout, " + quoted + "]", "logout " + secret},
		{"Authorization, value: " + quoted, "Authorization, value: " + secret},
		{"userData: " + quoted, "userData: " + secret},
		{"userData: new-" + secret, "userData: " + secret},
		{"stringData: {key: " + quoted, "stringData: {key: *" + secret},
		{"stringData: {key: " + quoted, "stringData: {key: a, key: " + secret},
		{"args: [--password=" + secret + "]", "args:\n        - --password=" + secret},
	} {
		require.Contains(t, input, slip[0])
		got := invoke(t.Context(), strings.NewReader(strings.Replace(input, slip[0], slip[1], 1)),
			append([]string{"validate", "-"}, secretVars...)...)
		assert.Contains(t, got.stderr, "driftsim: stdin:", slip[1])
		assertNoSecret(t, got.stderr, got.stderr)
	}
}
