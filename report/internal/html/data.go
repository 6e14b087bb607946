package html

// Data is what the page embeds as JSON for its script. Every label and phrase in it is made in Go, by the functions
// that the terminal uses. Text is the user's and may hold anything; in sentences, backticks mark code.
// Times are seconds from the start of their Course. An empty list is left out.
type Data struct {
	// Courses are the runs that can be followed over time. The page opens on the first.
	Courses []Course `json:"courses,omitempty"`
	// Sweep is set for a sweep, the seeds of one run, a sizing and a tuning.
	Sweep *Sweep `json:"sweep,omitempty"`
	// Comparison is set for a comparison.
	Comparison *Comparison `json:"comparison,omitempty"`
}

// None is the index of nothing.
const None = -1

// Course is one run over time, simulated or real.
type Course struct {
	Title string `json:"title"` // such as "budget 10%, seed 3"
	// Start is the calendar time of 0s, as RFC 3339 in UTC. It is absent if the scenario has none.
	Start   string  `json:"start,omitempty"`
	Seconds float64 `json:"seconds"` // its length
	// ActiveSeconds is where charts end at first. It is less than Seconds if nothing changes for long before the end.
	ActiveSeconds float64 `json:"activeSeconds"`
	// Summary is the run's verdict and the reasons for it, a paragraph each.
	Summary []string `json:"summary,omitempty"`
	// Charts are of the whole cluster.
	Charts []Chart `json:"charts,omitempty"`
	Events []Event `json:"events,omitempty"`
	// Causes are all that a wait or a node's phase names, the longest wait first.
	Causes []Cause `json:"causes,omitempty"`

	// Row i of PoolTable is Pools[i], and likewise for WorkloadTable, whose hardest hit come first.
	Pools         []Pool     `json:"pools,omitempty"`
	PoolTable     Table      `json:"poolTable"`
	Workloads     []Workload `json:"workloads,omitempty"`
	WorkloadTable Table      `json:"workloadTable"`

	// Nodes are the starting ones in the order in which they left, and then the rest as they were launched.
	Nodes     []Node     `json:"nodes,omitempty"`
	Offerings []Offering `json:"offerings,omitempty"`
	// Phases has the label of each result.Phase, by its number.
	Phases []string `json:"phases,omitempty"`

	Findings []Finding `json:"findings,omitempty"` // worst first
	// Tables are the rest of the run's figures, such as its totals, Jobs and checks.
	Tables []Table `json:"tables,omitempty"`
}

// Unit says how a number is written.
type Unit string

// The units.
const (
	InCount   Unit = "count"
	InSeconds Unit = "seconds"
	InUSD     Unit = "usd"
	InShare   Unit = "share" // from 0 to 1
)

// Chart is some series over time, on one scale.
type Chart struct {
	Title string `json:"title"`
	Note  string `json:"note,omitempty"`
	Unit  Unit   `json:"unit"`
	// Parts is set if the series add up to a whole, so that they may be stacked.
	Parts  bool     `json:"parts,omitempty"`
	Series []Series `json:"series"`
	Watch  Watch    `json:"-"`
}

// Watch says which extremes a reader looks for in a Chart, and so which a figure draws where it cannot draw both.
type Watch uint8

// The extremes.
const (
	Peaks Watch = iota
	Dips
	PeaksAndDips
)

// Series is a value that holds from each of its times until the next, or the end of the Course. Times never fall,
// but one may repeat. A long series is thinned so that its peaks and troughs remain.
type Series struct {
	Name    string    `json:"name"`
	Seconds []float64 `json:"seconds"`
	Values  []float64 `json:"values"`
}

// Event is what the scenario's script did at one time.
type Event struct {
	Seconds float64 `json:"seconds"`
	Text    string  `json:"text"`
}

// Cause is something that a rollout or a drain waited on.
type Cause struct {
	Kind   string `json:"kind"`   // the Cause of a result.Wait, such as pdb; those of a kind share a colour
	Object string `json:"object"` // such as pdb/shop/web
	Text   string `json:"text"`   // it completes "waiting on" and "held by"
	// Seconds is the wait on it, summed over pools, and Time the same in words with its share, such as "4m, 12%".
	// They are 0 and absent for what only held a node.
	Seconds float64 `json:"seconds"`
	Time    string  `json:"time,omitempty"`
	// Wait is Text with the faults that the wait coincided with. It is absent if there were none.
	Wait string `json:"wait,omitempty"`
	// Workloads are those that the object is, or protects, as indexes of Course.Workloads.
	Workloads []int `json:"workloads,omitempty"`
}

// Spans are stretches of time, in order, as columns of equal length.
type Spans struct {
	From []float64 `json:"from,omitempty"`
	To   []float64 `json:"to,omitempty"`
	// Causes are indexes of Course.Causes, or None.
	Causes []int `json:"causes,omitempty"`
}

// Pool is a NodePool or a node group.
type Pool struct {
	Name string `json:"name"`
	// Summary tells its part of the rollout and its budgets, a paragraph each.
	Summary []string `json:"summary,omitempty"`
	Charts  []Chart  `json:"charts,omitempty"`
	// Waits give each moment of its rollout to one cause. Of a real rollout they are the stalls.
	Waits    Spans `json:"waits"`
	Findings []int `json:"findings,omitempty"` // indexes of Course.Findings
}

// Workload is one that serves, or a Job, which has no charts. Its figures are its row of Course.WorkloadTable.
type Workload struct {
	Name string `json:"name"` // namespace/name
	// Charts has its wanted, Ready and warm pods and, if it has a load, that against its capacity.
	Charts   []Chart `json:"charts,omitempty"`
	Pools    []int   `json:"pools,omitempty"`    // where its pods ran, as indexes of Course.Pools
	Findings []int   `json:"findings,omitempty"` // indexes of Course.Findings
}

// Node is one node's life.
type Node struct {
	Name     string `json:"name"`
	Pool     int    `json:"pool"`               // an index of Course.Pools
	Offering int    `json:"offering"`           // an index of Course.Offerings, or None if it is not known
	Starting bool   `json:"starting,omitempty"` // it was there at 0s
	Went     string `json:"went,omitempty"`     // why it went or is going, such as Drifted
	Gone     bool   `json:"gone,omitempty"`     // it no longer exists when its last span ends
	// Spans are its phases with what held each, and Phases, in step with them, indexes of Course.Phases.
	Spans  Spans `json:"spans"`
	Phases []int `json:"phases,omitempty"`
	// Evicted are the workloads that had pods evicted from it, as indexes of Course.Workloads, and Evictions how many.
	Evicted   []int `json:"evicted,omitempty"`
	Evictions []int `json:"evictions,omitempty"`
}

// Offering is what EC2 gave a node.
type Offering struct {
	InstanceType string  `json:"instanceType"`
	Zone         string  `json:"zone"`
	CapacityType string  `json:"capacityType"`
	USDPerHour   float64 `json:"usdPerHour"`
	Price        string  `json:"price"` // the same in words
}

// Finding is something that went badly, with what mends it.
type Finding struct {
	Harm  string `json:"harm"` // a result.Harm
	Text  string `json:"text"`
	Fixes []Fix  `json:"fixes,omitempty"`
}

// Fix is an edit with what its simulation gave, and the flags that make it, to copy.
type Fix struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// Table has columns of equal length.
type Table struct {
	Title   string   `json:"title,omitempty"`
	Note    string   `json:"note,omitempty"`
	Columns []Column `json:"columns,omitempty"`
}

// Column is a column of a Table.
type Column struct {
	Title string   `json:"title"` // empty in a table that has no header
	Texts []string `json:"texts"`
	// Values are what it sorts by, if not by its Texts. A null, such as the time of an unfinished rollout, sorts last.
	Values []*float64 `json:"values,omitempty"`
}

// Sweep is settings that were run on the same seeds.
type Sweep struct {
	// Row i of Table is Settings[i].
	Settings []Setting `json:"settings"`
	Table    Table     `json:"table"`
	Chosen   int       `json:"chosen"` // the index of the setting that the verdict is about, or None
}

// Setting is one cell of a sweep or, in a tuning, also the scenario as it is today.
type Setting struct {
	Name string `json:"name"`
	// Role says why it stands out, if it does, such as "the recommended setting" or "today's setting".
	Role    string   `json:"role,omitempty"`
	Summary []string `json:"summary,omitempty"` // a paragraph each
	// Tables has its seeds' figures, its checks, its waits and its workloads.
	Tables   []Table   `json:"tables,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Course is the index in Data.Courses of its median run. If that is None, NoCourse says why.
	Course   int    `json:"course"`
	NoCourse string `json:"noCourse,omitempty"`
	// Command, if it is known, makes a report of that run alone.
	Command string `json:"command,omitempty"`
}

// Comparison is what changed from one side to the other. Its verdict, lost protection and edits are Sections.
type Comparison struct {
	Base   string `json:"base"` // the names of the sides
	New    string `json:"new"`
	Passed bool   `json:"passed"`
	// Row i of Table is Changes[i]. The gravest come first.
	Changes []Change `json:"changes,omitempty"`
	Table   Table    `json:"table"`
}

// Change is one measure on both sides.
type Change struct {
	Title     string `json:"title"`     // the measure, with its workload and setting
	Judgement string `json:"judgement"` // a result.Judgement
	Fails     bool   `json:"fails,omitempty"`
	Text      string `json:"text"`            // how it moved, with its interval
	Edits     string `json:"edits,omitempty"` // the edits behind it
	Unit      Unit   `json:"unit"`
	// BaseValues and NewValues have a value for each pair of runs, and Base and New their means.
	Base       float64   `json:"base"`
	New        float64   `json:"new"`
	BaseValues []float64 `json:"baseValues,omitempty"`
	NewValues  []float64 `json:"newValues,omitempty"`
	// Low and High bound New less Base. They are null if there is no interval.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}
