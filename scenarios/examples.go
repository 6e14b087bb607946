package scenarios

import (
	"embed"
	"regexp"
	"strings"
)

//go:embed examples/*.yaml
var exampleFiles embed.FS

// Example is a scenario that is built in. [Load] takes its name in place of a file.
type Example struct {
	Name    string
	Summary string // the file's first comment line
	Text    []byte
}

var firstComment = regexp.MustCompile(`(?m)^#(.*)$`)

// Examples returns the built-in scenarios in order of name.
func Examples() (examples []Example) {
	entries, err := exampleFiles.ReadDir("examples")
	if err != nil {
		panic(err)
	}
	for _, entry := range entries {
		text, err := exampleFiles.ReadFile("examples/" + entry.Name())
		if err != nil {
			panic(err)
		}
		example := Example{Name: strings.TrimSuffix(entry.Name(), ".yaml"), Text: text}
		if comment := firstComment.FindSubmatch(text); comment != nil {
			example.Summary = strings.TrimSpace(string(comment[1]))
		}
		examples = append(examples, example)
	}
	return examples
}
