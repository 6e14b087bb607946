package tree

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPathsRoundTrip(t *testing.T) {
	step := rapid.OneOf(
		rapid.Map(rapid.IntRange(0, 999), func(i int) Step { return Step{Index: i} }),
		rapid.Map(rapid.StringMatching(`[a-z0-9./\[\]' -]{1,8}`), func(key string) Step { return Step{Key: key} }),
	)
	rapid.Check(t, func(t *rapid.T) {
		path := Path(rapid.SliceOfN(step, 1, 5).Draw(t, "path"))
		got, err := ParsePath(path.String())
		require.NoError(t, err)
		require.Equal(t, path, got)
	})
}

func TestSetLeavesTheOriginal(t *testing.T) {
	const original = "{a: [{b: 1}, 2], b: {a: x}}"
	rapid.Check(t, func(t *rapid.T) {
		var faults Faults
		document, value := ParseValue(Place{}, original, &faults), ParseValue(Place{}, "new", &faults)
		text := rapid.StringMatching(`[abc](\.[abc]|\[[0-3]\]|[.\[\]]){0,3}`).Draw(t, "path")
		if path, err := ParsePath(text); err == nil {
			if changed, err := document.Set(path, value); err == nil {
				require.Same(t, value, Read(changed, "", &faults).At(text).Node)
			}
		}
		require.Equal(t, original, document.Flow())
	})
}
