package dump_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/internal/dump"
)

const items = `- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      script: |
        env:
        - a
        ---
        items:
    creationTimestamp: "2026-03-04T12:00:00Z"
    labels:
      env: prod
    managedFields:
    - manager: kubelet
    name: web
  spec:
    containers:
    - env:
      - name: A
        value: b
      name: main
      resources:
        limits:
          cpu: 2
    - args:
      - x
      name: second
    nodeName: a
- apiVersion: v1
  kind: Node
  metadata:
    name: a
`

const list = "apiVersion: v1\nitems:\n" + items + "kind: List\n"

func TestEveryFormOfADumpReadsAlike(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(list))
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"kubectl": list, "JSON": string(asJSON), "JSON twice": string(asJSON) + string(asJSON), "appended": list + list,
		"PowerShell": wide, "Windows": "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"), "bare items": items,
		"yq":        "# saved\n---\nkind: List\nitems:\n  " + strings.ReplaceAll(items, "\n", "\n  "),
		"documents": strings.NewReplacer("- apiVersion", "---\napiVersion", "\n  ", "\n").Replace(items),
	} {
		t.Run(name, func(t *testing.T) {
			c, err := dump.Read(t.Context(), dump.Source{Name: "dump", Text: strings.NewReader(text)})
			require.NoError(t, err)
			require.Equal(t, []int{1, 1}, []int{len(c.Pods), len(c.Nodes)})
			pod := c.Pods[0]
			assert.Equal(t, []string{"prod", "a", "2", "second"},
				[]string{pod.Labels["env"], pod.Spec.NodeName, pod.Spec.Containers[0].Resources.Requests.Cpu().String(),
					pod.Spec.Containers[1].Name})
			assert.Equal(t, pod.CreationTimestamp.UTC(), c.Latest)
		})
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "dump: holds no objects",
		"items: []\nkind: List\n":                "dump: holds no objects",
		"NAME  STATUS\na     Ready\n":            "dump:1: this is not a Kubernetes object",
		strings.TrimSuffix(list, "kind: List\n"): "dump:34: the list ends without",
		strings.Replace(list, "name: a\n", "name: a: b\n", 1):                        "dump:31: this object is not YAML (yaml: line 34",
		strings.Replace(list, "nodeName: a", "nodeName: [a]", 1):                     "dump:3: pod/web: nodeName cannot be",
		"{\"items\": [\n{\"kind\": \"A\", \"metadata\": {\"name\": \"a\"}},\n{\n}]}": "dump:3: this is not",
		"{\"items\": [\n{\"kind\":":                                                  "cut short",
	} {
		_, err := dump.Read(t.Context(), dump.Source{Name: "dump", Text: strings.NewReader(text)})
		assert.ErrorContains(t, err, want)
	}
}
