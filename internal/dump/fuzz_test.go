package dump

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// splitAndParse returns the values of a dump's entries, parsed one at a time.
func splitAndParse(text string) (values []any, err error) {
	err = split("dump", strings.NewReader(text), func(it item) error {
		if _, err := it.decode("dump"); err != nil && !placed.MatchString(err.Error()) {
			panic(err)
		}
		var value any
		_ = yaml.Unmarshal(it.text, &value) // what does not parse stays nil, and so differs
		if entry, ok := value.([]any); ok && len(entry) == 1 {
			value = entry[0]
		}
		values = append(values, value)
		return nil
	})
	return values, err
}

var placed = regexp.MustCompile(`^dump:\d+: `)

// withoutBulk drops the blocks that the splitter may blank.
func withoutBulk(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if _, isBulky := bulky[key+":"]; isBulky {
				delete(value, key)
			}
			withoutBulk(member)
		}
	case []any:
		for _, entry := range value {
			withoutBulk(entry)
		}
	}
	return value
}

// Any text is split or refused with its line. Any object, printed in a list as kubectl would,
// comes out of the splitter as it does from a parse of the whole file.
func FuzzSplit(f *testing.F) {
	f.Add("kind: Pod\nmetadata:\n  name: a\n  annotations:\n    b: " +
		"|\n      c\n      ---\nspec:\n  containers:\n  - env:\n    - d\n    name: e\n")
	f.Add("items:\n- kind: Node\n  metadata: {name: a}\n# b\nkind: List\n---\n")
	f.Add("userData: |\n  user:\n    a\ncommand:\n- |\n  env:\n  - b\n")
	f.Add(`{"items": [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a\n b"}}], "kind": "List"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := splitAndParse(text); err != nil {
			require.Regexp(t, placed, err.Error())
		}
		var object map[string]any
		if yaml.Unmarshal([]byte(text), &object) != nil || object == nil {
			return
		}
		for _, marshal := range []func(any) ([]byte, error){yaml.Marshal, json.Marshal} {
			var whole struct{ Items []any }
			printed, err := marshal(map[string]any{"items": []any{object, object}, "kind": "List"})
			if err != nil || yaml.Unmarshal(printed, &whole) != nil {
				continue
			}
			values, err := splitAndParse(string(printed))
			require.NoError(t, err)
			require.Len(t, values, 3, "two items, and the rest of the list")
			require.Equal(t, withoutBulk(whole.Items), withoutBulk(values[:2]), "%s", printed)
		}
	})
}
