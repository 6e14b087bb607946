package html

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/page"
)

func TestEveryPartAndBlockKeepsTextAsText(t *testing.T) {
	const name = `<b title="x">` + "\u202e"
	figure := chart.Clock{End: 60}.Timelines(name, name, chart.Quantity{}, chart.Timeline{Name: name})
	for _, part := range []Part{
		Blocks{page.Heading(name)}, Blocks{page.Prose{Text: name}, page.Break{}},
		Blocks{page.Field{Label: name, Text: name}},
		Blocks{page.List{name}}, Blocks{page.YAML{name}},
		Blocks{page.Table{Header: []string{name}, Rows: [][]string{{name}}}},
		Figures{figure}, Figure{Figure: figure}, Command(name), Shares{Bars: []Share{{Label: name}}},
		HeatMap{Columns: []string{name},
			Rows: []HeatRow{{Label: name, Cells: []HeatCell{{Value: name, Note: name, Tip: name}}}}},
	} {
		var out strings.Builder
		require.NoError(t, Document{Sections: []Section{{Parts: []Part{part}}}}.Write(&out))
		assert.Contains(t, out.String(), `&lt;b title=&#34;x&#34;&gt;\u202e`, "%T", part)
		assert.NotRegexp(t, "<b title|\u202e", out.String(), "%T", part)
	}
}

func TestBackticksMakeCodeOnlyInPairs(t *testing.T) {
	var out strings.Builder
	d := Document{Verdict: []page.Block{page.List{"Try `a`.", "It`s odd."}}, Sections: []Section{{Title: "Empty"}}}
	require.NoError(t, d.Write(&out))
	assert.Contains(t, out.String(), "<li>Try <code>a</code>.</li><li>It`s odd.</li>")
	assert.NotContains(t, out.String(), "Empty")
}

func TestDataCannotEndItsBlock(t *testing.T) {
	const name = "</script><!--<script>\u2028"
	var out strings.Builder
	require.NoError(t, Document{Data: Data{Courses: []Course{{Title: name}}}}.Write(&out))
	_, block, _ := strings.Cut(out.String(), `id="data">`)
	block, _, _ = strings.Cut(block, "<")
	var data Data
	require.NoError(t, json.Unmarshal([]byte(block), &data))
	assert.Equal(t, name, data.Courses[0].Title)
}

func TestThePageHoldsEveryFileOfItsScriptAndStyle(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Document{}.Write(&out))
	paths, err := fs.Glob(files, "*/*.*s")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		assert.True(t, strings.Contains(out.String(), joined("", path)), path)
	}
	assert.Contains(t, out.String(), "Leon Sorokin", "uPlot's licence")
}
