package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var guideSteps = regexp.MustCompile("(?s)```(sh|text)\n(.*?)```|\nReplace `spec.disruption.budgets`")

// follow runs a guide's commands in order, in an empty folder. A text block quotes
// the output of the command before it, with "..." for what it skips.
func follow(t *testing.T, page string) {
	steps := guideSteps.FindAllStringSubmatch(read(t, "../../docs", page), -1)
	require.NotEmpty(t, steps)
	t.Chdir(t.TempDir())
	var last string
	for _, step := range steps {
		switch step[1] {
		case "sh":
			for line := range strings.Lines(strings.NewReplacer("\\\n", "", "'", "").Replace(step[2])) {
				line, _, fails := strings.Cut(line, "# exits 1")
				line, file, redirected := strings.Cut(line, ">")
				last = driftsim(t, map[bool]int{true: exitCheckFailed}[fails], strings.Fields(line)[1:]...).stdout
				if redirected {
					require.NoError(t, os.WriteFile(strings.TrimSpace(file), []byte(last), 0o666))
				}
			}
		case "text":
			for quote := range strings.SplitSeq(step[2], "...\n") {
				assert.Contains(t, last, strings.TrimSpace(quote))
			}
		default:
			paste(t, last, "shop.yaml")
		}
	}
}

func TestThePlanningGuide(t *testing.T) { follow(t, "planning.md") }
