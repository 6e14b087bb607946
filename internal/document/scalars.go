package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/sim/result"
)

// scalar is a single value with a form of its own.
type scalar interface {
	read(v tree.Value)
	schema() node
}

// Percentage is one from 0% to 100%, held as a fraction.
type Percentage float64

func (p *Percentage) read(v tree.Value) { *p = Percentage(v.Share()) }
func (*Percentage) schema() node {
	return withUnit("A percentage, such as 60%.", percentPattern, "60%")
}

// LabelValue is text that may be empty.
type LabelValue string

func (l *LabelValue) read(v tree.Value) {
	if v.Kind != tree.String || v.Text != "" {
		*l = LabelValue(v.Word())
	}
}

func (*LabelValue) schema() node { return text() }

// Budget is the `nodes` of a NodePool's budget.
type Budget string

var budgetForm = regexp.MustCompile(`^((100|[1-9]?\d)%|0|[1-9]\d{0,8})$`)

func (b *Budget) read(v tree.Value) {
	*b = Budget(v.Word())
	if !budgetForm.MatchString(string(*b)) {
		v.Fail("%q is not a budget; write a number of nodes such as 3, or a whole percentage up to 100%%", *b)
	}
}

func (*Budget) schema() node { return countOrPercentage(`(100|[1-9]?[0-9]) *%`, 0, 999_999_999) }

// CountOrShare is a number of nodes, or a percentage of them. One of the two is zero.
type CountOrShare struct {
	Count int
	Share float64
}

const maxNodes = 10_000

func (c *CountOrShare) read(v tree.Value) {
	if !strings.HasSuffix(v.Word(), "%") {
		c.Count = int(v.Int(1, maxNodes, 1))
		return
	}
	c.Share = v.Share()
	if c.Share == 0 {
		v.Fail("selects no node; give more than 0%%")
	}
}

func (*CountOrShare) schema() node { return countOrPercentage(percentPattern, 1, maxNodes) }

// Limit bounds a measure.
type Limit struct {
	Value      float64
	IsDuration bool // it was written as one, and Value is its seconds
}

func (l *Limit) read(v tree.Value) {
	if d, err := units.ParseDuration(v.Text); err == nil {
		*l = Limit{d.Seconds(), true}
		return
	}
	l.Value = v.Float()
}

func (*Limit) schema() node {
	return written("A number or, for a measure in seconds, a duration.", `-?`+decimal+`|`+durationPattern)
}

// Measure is the name of one of a run's, a service's or a Job's measures.
type Measure string

func measureNames() (names []string) {
	for _, m := range slices.Concat(result.SummaryMeasures(), result.ServiceMeasures(), result.JobMeasures()) {
		if !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	return names
}

func (m *Measure) read(v tree.Value) { *m = Measure(v.OneOf(measureNames()...)) }
func (*Measure) schema() node        { return oneOf(measureNames()) }

// Expanders are names with commas between them, as the Cluster Autoscaler's flag takes them.
type Expanders []string

var expanderNames = []string{"least-waste", "priority", "most-pods", "least-nodes", "random"}

func (e *Expanders) read(v tree.Value) {
	for name := range strings.SplitSeq(v.Word(), ",") {
		name = strings.TrimSpace(name)
		if name == "price" || name == "grpc" {
			v.Fail("the %s expander is not modelled; %s", name, tree.Suggest(name, expanderNames))
		} else if !slices.Contains(expanderNames, name) {
			v.Fail("%q is not an expander; %s", name, tree.Suggest(name, expanderNames))
		}
		*e = append(*e, name)
	}
}

func (*Expanders) schema() node {
	name := `\s*(` + strings.Join(expanderNames, "|") + `)\s*`
	return node{
		Type: []string{"string"}, Pattern: "^" + name + "(," + name + ")*$",
		PatternRemedy: "Names of expanders, joined by commas.", Examples: expanderNames,
	}
}
