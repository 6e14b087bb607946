package tree

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"a: &x {b: [1, 0x1f, 1e3, ~, yes]}\nc: {<<: *x, d: ${E}}\n---\n- |\n  text\n", `{"a": "\/\ud83d\ude00"} [1.5]`,
		"\xff\xfea\x00:\x00 \x001\x00", "a: {{ .B }}", "a: &a [*a]", "? [a]\n: <<B>>", "a: ${B:-c}\r\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var faults Faults
		for _, document := range Parse("in", []byte(text), Vars{"B": "b"}, &faults) {
			require.True(t, json.Valid(document.JSON()))
			if faults.Len() == 0 { // a sweep hands values on in this form
				again := ParseValue(Place{}, document.Flow(), &faults)
				require.Empty(t, faults.List)
				require.Equal(t, string(document.JSON()), string(again.JSON()))
			}
		}
		for _, fault := range faults.List {
			require.Contains(t, fault.Message, "; ")
		}
	})
}

func FuzzParsePath(f *testing.F) {
	for _, text := range []string{"a.b[0]", `a["b.c"]`, `['a"b']`, "[a/b].c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := ParsePath(text); err == nil {
			again, err := ParsePath(path.String())
			require.NoError(t, err)
			require.Equal(t, path, again)
		}
	})
}
